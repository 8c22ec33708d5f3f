#include "addons/object_paths.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/files.h"

namespace k8slab {
namespace {

bool is_made_by_the_cluster(const Json& object) {
  return std::ranges::any_of(field_at(object, "/metadata/managedFields"), [](const Json& entry) {
    const std::string manager = text_at(entry, "/manager");
    return !entry.contains("subresource") &&
           (manager == "kube-apiserver" || manager == "kubeadm" || manager == "talos");
  });
}

}  // namespace

std::optional<std::string> Discovery::path_of(const Json& object) {
  if (text_at(object, "/metadata/name").empty() || !object.contains("kind")) return std::nullopt;
  const std::string version = text_at(object, "/apiVersion");
  const std::string prefix = (contains(version, "/") ? "/apis/" : "/api/") + version;
  if (auto path = look_up(prefix, object)) return path;
  resources_[prefix] = field_at(api_.get(prefix).value_or(Json()), "/resources");
  return look_up(prefix, object);
}

std::optional<std::string> Discovery::look_up(const std::string& prefix, const Json& object) {
  for (const auto& resource : resources_[prefix]) {
    if (resource["kind"] != object["kind"] || contains(text_at(resource, "/name"), "/")) continue;
    const std::string space = text_at(object, "/metadata/namespace");
    const std::string scope =
        resource["namespaced"] == true ? "/namespaces/" + url_encode(space.empty() ? "default" : space) : "";
    return fmt::format("{}{}/{}/{}", prefix, scope, text_at(resource, "/name"),
                       url_encode(text_at(object, "/metadata/name")));
  }
  return std::nullopt;
}

Strings paths_of(const KubeClient& api, const Objects& objects) {
  Discovery discovery(api);
  Strings paths;
  for (const auto& object : objects) {
    if (auto path = discovery.path_of(object)) paths.push_back(std::move(*path));
  }
  return paths;
}

std::string without_version(const std::string& path) {
  Strings parts = split(path, '/');
  parts.erase(parts.begin() + (path.starts_with("/apis/") ? 3 : 2));
  return join(parts, "/");
}

bool holds_data(const std::string& path) {
  const Path collection = Path(without_version(path)).parent_path();
  return collection == "/api/namespaces" || collection == "/apis/apiextensions.k8s.io/customresourcedefinitions" ||
         (path.starts_with("/api/") && collection.filename().string().starts_with("persistentvolume"));
}

void delete_objects(const KubeClient& api, const Strings& paths) {
  const auto present = api.get_all(paths, Detail::metadata);
  std::for_each(paths.rbegin(), paths.rend(), [&](const auto& path) {
    if (present.contains(path) && !is_made_by_the_cluster(present.at(path))) api.remove(path);
  });
}

}  // namespace k8slab
