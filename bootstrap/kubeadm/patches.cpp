#include "bootstrap/kubeadm/patches.h"

#include <algorithm>

#include "core/yaml.h"

namespace k8slab {
namespace {

/// A flag's name and its value, which is null where a patch removes the flag.
using Flags = std::vector<std::pair<std::string, Json>>;

Flags flags_in(const Json& arguments) {
  Flags flags;
  for (const auto& [key, item] : arguments.items()) {
    if (item.is_null() && arguments.is_array()) continue;
    const Json value = arguments.is_object() ? item : item.value("value", Json(""));
    flags.emplace_back(arguments.is_object() ? key : text_at(item, "/name"),
                       value.is_null() ? value : Json(scalar_text(value)));
  }
  return flags;
}

/// A flag of the patch replaces its namesake, except that lists of switches add up.
Json merged_flags(const Json& ours, const Json& theirs, bool as_map) {
  Flags flags = flags_in(ours);
  Flags added = flags_in(theirs);
  for (auto& [name, value] : added) {
    const auto is_namesake = [&wanted = name](const auto& flag) { return flag.first == wanted; };
    const auto old = std::ranges::find_if(flags, is_namesake);
    if (old != flags.end() && value.is_string() && (name == "feature-gates" || name == "runtime-config"))
      value = scalar_text(old->second) + "," + scalar_text(value);
    std::erase_if(flags, is_namesake);
  }
  flags.insert(flags.end(), added.begin(), added.end());
  Json merged = as_map ? Json::object() : Json::array();
  for (const auto& [name, value] : flags) {
    if (value.is_null()) continue;
    if (as_map) merged[name] = value;
    if (!as_map) merged.push_back({{"name", name}, {"value", value}});
  }
  return merged;
}

}  // namespace

Json patched(const Cluster& cluster, Json config) {
  for (const Json& written : cluster.kubernetes.patches) {
    if (written["kind"] != config["kind"]) continue;
    Json patch = Json::object();
    for (const auto& [key, value] : written.items()) {
      if (lower(key) != "apiversion" && lower(key) != "kind") patch[key] = value;
    }
    for (const char* place : {"/apiServer/extraArgs", "/controllerManager/extraArgs", "/scheduler/extraArgs",
                              "/etcd/local/extraArgs", "/nodeRegistration/kubeletExtraArgs"}) {
      const Json::json_pointer pointer(place);
      if (field_at(patch, place).is_null()) continue;
      config[pointer] = merged_flags(field_at(config, place), patch[pointer], cluster.kubernetes.uses_v1beta3());
      patch[pointer.parent_pointer()].erase(pointer.back());
    }
    merge_tree(config, patch);
  }
  return config;
}

}  // namespace k8slab
