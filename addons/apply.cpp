#include "addons/apply.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/files.h"
#include "kube/readiness.h"

namespace k8slab {
namespace {

enum class Stage { definitions, built_in, admission, custom };

Stage stage_of(const Json& object) {
  const std::string kind = text_at(object, "/kind");
  const std::string group = split(text_at(object, "/apiVersion"), '/').front();
  if (kind == "Namespace" || kind == "CustomResourceDefinition") return Stage::definitions;
  // A webhook that came first could refuse the very pods that serve it.
  if (group == "admissionregistration.k8s.io") return Stage::admission;
  const bool built_in = !contains(group, ".") || (group.ends_with(".k8s.io") && !group.starts_with("gateway."));
  return built_in ? Stage::built_in : Stage::custom;
}

/// Finds an object's API path by asking the server, since plurals cannot be guessed.
class Discovery {
 public:
  explicit Discovery(const KubeClient& api) : api_(api) {}

  std::optional<std::string> path_of(const Json& object) {
    if (text_at(object, "/metadata/name").empty() || !object.contains("kind")) return std::nullopt;
    const std::string version = text_at(object, "/apiVersion");
    const std::string prefix = (contains(version, "/") ? "/apis/" : "/api/") + version;
    if (auto path = look_up(prefix, object)) return path;
    resources_[prefix] = field_at(api_.get(prefix).value_or(Json()), "/resources");
    return look_up(prefix, object);
  }

 private:
  std::optional<std::string> look_up(const std::string& prefix, const Json& object) {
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

  const KubeClient& api_;
  std::map<std::string, Json> resources_;
};

std::string title_of(const Json& object) {
  return text_at(object, "/kind") + " " + text_at(object, "/metadata/name");
}

bool is_made_by_the_cluster(const Json& object) {
  return std::ranges::any_of(field_at(object, "/metadata/managedFields"), [](const Json& entry) {
    const std::string manager = text_at(entry, "/manager");
    return !entry.contains("subresource") &&
           (manager == "kube-apiserver" || manager == "kubeadm" || manager == "talos");
  });
}

/// A webhook that is not serving yet shows as an overloaded API, and is waited for.
std::string apply_object(const KubeClient& api, Discovery& discovery, const Json& object, Duration timeout,
                         const PathSink& before_applying) {
  std::optional<std::string> path;
  wait_until("the API to take " + title_of(object), timeout, [&]() -> Pending {
    path = discovery.path_of(object);
    if (!path)
      return fmt::format("it knows no such kind in {}; is its CRD in this or an earlier add-on?",
                         text_at(object, "/apiVersion"));
    before_applying(*path);
    try {
      api.apply(*path, object);
      return {};
    } catch (const ApiError& error) {
      if (error.status == 409) return error.message;
      if (object["kind"] != "Job" || !contains(error.message, "immutable")) throw;
      api.remove(*path);
      return "the earlier job is being deleted";
    }
  });
  return *path;
}

}  // namespace

Strings apply_objects(const KubeClient& api, Objects objects, Duration timeout, const PathSink& before_applying) {
  std::ranges::stable_sort(objects, {}, stage_of);
  const std::size_t definitions = std::ranges::count(objects, Stage::definitions, stage_of);
  const KubeClient patient = api.with_patience(timeout);
  Discovery discovery(patient);
  Strings paths;
  const auto wait_for_range = [&](std::size_t first, std::size_t end) {
    // A job may delete itself when it is done.
    for (std::size_t i = first; i < end; ++i)
      wait_until_ready(patient, title_of(objects[i]), paths[i], timeout, std::nullopt);
  };
  for (const auto& object : objects) {
    if (paths.size() == definitions) wait_for_range(0, definitions);
    paths.push_back(apply_object(patient, discovery, object, timeout, before_applying));
  }
  wait_for_range(definitions == paths.size() ? 0 : definitions, paths.size());
  return paths;
}

Strings paths_of(const KubeClient& api, const Objects& objects) {
  Discovery discovery(api);
  Strings paths;
  for (const auto& object : objects) {
    if (auto path = discovery.path_of(object)) paths.push_back(std::move(*path));
  }
  return paths;
}

void wait_for_objects(const KubeClient& api, const Objects& objects, Duration timeout) {
  const KubeClient patient = api.with_patience(timeout);
  Discovery discovery(patient);
  for (const auto& object : objects) {
    if (const auto path = discovery.path_of(object))
      wait_until_ready(patient, title_of(object), *path, timeout, std::nullopt);
  }
}

bool is_same_object(const std::string& path, const std::string& other) {
  const auto without_version = [](const std::string& whole) {
    Strings parts = split(whole, '/');
    parts.erase(parts.begin() + (whole.starts_with("/apis/") ? 3 : 2));
    return parts;
  };
  return without_version(path) == without_version(other);
}

bool holds_data(const std::string& path) {
  const std::string resource = Path(path).parent_path().filename();
  return resource == "namespaces" || resource == "customresourcedefinitions" ||
         resource.starts_with("persistentvolume");
}

void delete_objects(const KubeClient& api, const Strings& paths) {
  std::for_each(paths.rbegin(), paths.rend(), [&](const auto& path) {
    if (const auto object = api.get(path); object && !is_made_by_the_cluster(*object)) api.remove(path);
  });
}

}  // namespace k8slab
