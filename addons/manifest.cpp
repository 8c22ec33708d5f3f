#include "addons/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/go_yaml.h"
#include "kube/kinds.h"

namespace k8slab {
namespace {

void add_items(Json document, Objects& objects) {
  const std::string kind = text_at(document, "/kind");
  if (!kind.ends_with("List") || !document.contains("items")) return objects.push_back(std::move(document));
  for (auto& item : document["items"]) {
    // Those of a typed list, as the API gives it, do not say what they are.
    if (item.is_object() && text_at(item, "/kind").empty() && text_at(item, "/apiVersion").empty())
      item.update({{"apiVersion", field_at(document, "/apiVersion")}, {"kind", kind.substr(0, kind.rfind("List"))}});
    add_items(std::move(item), objects);
  }
}

/// An exported object has these from another cluster.
void drop_server_fields(Json& object) {
  for (const char* key : {"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
                          "deletionGracePeriodSeconds", "managedFields", "selfLink"})
    object["metadata"].erase(key);
}

void add_containers(Json& object, const std::string& pod_spec, std::vector<Json*>& containers) {
  for (const char* list : {"initContainers", "containers"}) {
    const auto place = Json::json_pointer(pod_spec) / list;
    if (!object.contains(place)) continue;
    for (auto& container : object[place]) {
      if (container.contains("image")) containers.push_back(&container);
    }
  }
}

}  // namespace

std::string key_of(const Json& object) {
  return join({full_kind(object), text_at(object, "/metadata/namespace"), text_at(object, "/metadata/name")}, "/");
}

Objects parse_manifest(std::string_view text, const std::string& source, Origins* origins) {
  Objects objects;
  for (const auto& document : parse_go_yaml(text, source)) {
    const std::size_t first = objects.size();
    const std::string place = fmt::format("{}:{}", source, document.line);
    add_items(go_tree(document, source), objects);
    for (auto& object : std::span(objects).subspan(first)) {
      for (const char* key : {"/apiVersion", "/kind", "/metadata/name"}) {
        if (text_at(object, key).empty())
          throw UsageError(fmt::format("{}: the object has no {}", place, replace_all(key + 1, "/", ".")));
      }
      drop_server_fields(object);
      if (origins != nullptr) (*origins)[key_of(object)] = place;
    }
  }
  return objects;
}

Objects parse_rendered(std::string_view text, const std::string& source, const std::string& space) {
  Objects objects;
  for (const auto& document : parse_go_yaml(text, source)) add_items(go_tree(document, source), objects);
  std::erase_if(objects, [](const Json& object) { return !field_at(object, "/metadata").is_object(); });
  for (auto& object : objects) {
    if (text_at(object, "/metadata/namespace").empty()) object["metadata"]["namespace"] = space;
  }
  return objects;
}

std::vector<Json*> containers_in(Objects& objects) {
  std::vector<Json*> containers;
  for (auto& object : objects) {
    if (const std::string pod_spec = pod_spec_pointer(object); !pod_spec.empty())
      add_containers(object, pod_spec, containers);
  }
  return containers;
}

std::vector<Json*> likely_containers_in(Objects& objects) {
  std::vector<Json*> containers;
  for (auto& object : objects) {
    for (const char* pod_spec : {"/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"})
      add_containers(object, pod_spec, containers);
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
