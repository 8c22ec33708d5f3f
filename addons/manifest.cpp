#include "addons/manifest.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

void add_object(Objects& objects, Json object, const std::string& place) {
  if (text_at(object, "/kind").ends_with("List") && object.contains("items")) {
    for (auto& item : object["items"]) add_object(objects, std::move(item), place);
    return;
  }
  for (const char* key : {"/apiVersion", "/kind", "/metadata/name"}) {
    if (text_at(object, key).empty())
      throw Error(fmt::format("{}: the object has no {}", place, replace_all(key + 1, "/", ".")));
  }
  objects.push_back(std::move(object));
}

}  // namespace

Objects parse_manifest(std::string_view text, const std::string& source) {
  Objects objects;
  for (const auto& document : parse_yaml_documents(text, source, {.bytes = 16 * MiB, .depth = 128, .nodes = 500'000})) {
    add_object(objects, to_tree(document), fmt::format("{}:{}", source, document.line));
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
