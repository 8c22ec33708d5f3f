#include "bootstrap/talos/patches.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "kube/client.h"

namespace k8slab {
namespace {

bool is_deletion(const Json& value) {
  return value.is_object() && value.value("$patch", Json()) == "delete";
}

bool is_replaced_whole(const std::string& path) {
  static const std::set<std::string> paths{"/cluster/network/podSubnets", "/cluster/network/serviceSubnets",
                                           "/cluster/apiServer/auditPolicy", "NetworkRuleConfig/portSelector/ports",
                                           "NetworkRuleConfig/ingress"};
  return paths.contains(path);
}

/// The keys by which items of this list are told to be the same. Other lists are only appended to.
Strings identifying_keys(const std::string& path) {
  static const std::map<std::string, Strings> keys{{"/machine/network/interfaces", {"interface", "deviceSelector"}},
                                                   {"/machine/network/interfaces/vlans", {"vlanId"}},
                                                   {"/cluster/apiServer/admissionControl", {"name"}},
                                                   {"ExtensionServiceConfig/configFiles", {"mountPath"}}};
  return keys.contains(path) ? keys.at(path) : Strings();
}

/// What a deletion in a list is matched by: its first key besides the directive.
std::string selecting_key(const Json& deletion) {
  for (const auto& [key, value] : deletion.items()) {
    if (key != "$patch") return key;
  }
  return {};
}

void merge(Json& base, const Json& patch, const std::string& path);

void merge_list(Json& base, const Json& patch, const std::string& path) {
  if (!base.is_array()) base = Json::array();
  for (const auto& item : patch) {
    const Strings keys = is_deletion(item) ? Strings{selecting_key(item)} : identifying_keys(path);
    const auto key = std::ranges::find_if(keys, [&](const auto& name) { return item.contains(name); });
    const auto twin = std::ranges::find_if(base, [&](const Json& other) {
      return key != keys.end() && other.contains(*key) && other[*key] == item[*key];
    });
    if (is_deletion(item)) {
      if (twin != base.end()) base.erase(twin);
    } else if (twin != base.end()) {
      merge(*twin, item, path);
    } else {
      base.push_back(item);
    }
  }
}

void merge_map(Json& base, const Json& patch, const std::string& path) {
  if (!base.is_object()) base = Json::object();
  for (const auto& [key, value] : patch.items()) {
    const bool existed = base.contains(key);
    if (is_deletion(value)) {
      base.erase(key);
    } else if (!value.is_null()) {
      merge(base[key], value, join({path, key}, "/"));
      // A patch that only deletes must not leave an empty section where there was none.
      if (!existed && base[key].empty() && !value.empty()) base.erase(key);
    }
  }
}

void merge(Json& base, const Json& patch, const std::string& path) {
  const bool only_deletes = patch.is_array() && std::ranges::all_of(patch, is_deletion);
  if (!is_replaced_whole(path) || only_deletes) {
    if (patch.is_object()) return merge_map(base, patch, path);
    if (patch.is_array()) return merge_list(base, patch, path);
  }
  // Talos cannot tell "" and 0 from a key that was left out.
  if (base.is_null() || (patch != Json("") && patch != 0)) base = patch;
}

std::string identity_of(const Json& document) {
  return text_at(document, "/kind") + "/" + text_at(document, "/name");
}

}  // namespace

void apply_talos_patch(std::vector<Json>& documents, const Json& patch) {
  const auto target = std::ranges::find(documents, identity_of(patch), identity_of);
  if (is_deletion(patch)) {
    if (target != documents.end()) documents.erase(target);
  } else if (target == documents.end()) {
    documents.push_back(patch);
  } else {
    merge(*target, patch, text_at(patch, "/kind"));
  }
}

}  // namespace k8slab
