#include "addons/manifest.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

constexpr YamlLimits manifest_limits{.bytes = 16 * MiB, .depth = 128, .nodes = 500'000};

Objects items_of(Json document) {
  if (!text_at(document, "/kind").ends_with("List") || !document.contains("items")) return Objects(1, document);
  Objects objects;
  for (auto& item : document["items"]) std::ranges::move(items_of(std::move(item)), std::back_inserter(objects));
  return objects;
}

}  // namespace

Objects parse_manifest(std::string_view text, const std::string& source) {
  Objects objects;
  for (const auto& document : parse_yaml_documents(text, source, manifest_limits)) {
    for (auto& object : items_of(to_tree(document))) {
      for (const char* key : {"/apiVersion", "/kind", "/metadata/name"}) {
        if (text_at(object, key).empty())
          throw Error(
              fmt::format("{}:{}: the object has no {}", source, document.line, replace_all(key + 1, "/", ".")));
      }
      objects.push_back(std::move(object));
    }
  }
  return objects;
}

Objects parse_rendered(std::string_view text, const std::string& source, const std::string& space) {
  YamlLimits limits = manifest_limits;
  limits.allows_repeated_keys = true;
  Objects objects;
  for (const auto& document : parse_yaml_documents(text, source, limits)) {
    for (auto& object : items_of(to_tree(document))) {
      if (!field_at(object, "/metadata").is_object()) continue;
      if (text_at(object, "/metadata/namespace").empty()) object["metadata"]["namespace"] = space;
      objects.push_back(std::move(object));
    }
  }
  return objects;
}

std::vector<Json*> containers_in(Objects& objects) {
  std::vector<Json*> containers;
  for (auto& object : objects) {
    for (const char* pod : {"/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"}) {
      for (const char* list : {"initContainers", "containers"}) {
        const auto place = Json::json_pointer(pod) / list;
        if (!object.contains(place)) continue;
        for (auto& container : object[place]) {
          if (container.contains("image")) containers.push_back(&container);
        }
      }
    }
  }
  return containers;
}

Json& find_object(Objects& objects, const std::string& kind, const std::string& name) {
  for (auto& object : objects) {
    if (object["kind"] == kind && object["metadata"]["name"] == name) return object;
  }
  throw Error(fmt::format("the manifest has no {} named {}", kind, name));
}

Json& find_container(Objects& objects, const std::string& name) {
  for (Json* container : containers_in(objects)) {
    if (text_at(*container, "/name") == name) return *container;
  }
  throw Error("the manifest has no container named " + name);
}

void set_variable(Json& container, const std::string& name, const std::string& value) {
  const Json entry{{"name", name}, {"value", value}};
  for (auto& variable : container["env"]) {
    if (variable["name"] != name) continue;
    variable = entry;
    return;
  }
  container["env"].push_back(entry);
}

}  // namespace k8slab
