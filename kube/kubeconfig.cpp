#include "kube/kubeconfig.h"

#include <algorithm>

#include "core/digest.h"
#include "core/folders.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

constexpr std::array sections{"clusters", "users", "contexts"};

bool is_named(const Json& entry, const std::string& name) {
  return entry.contains("name") && scalar_text(entry["name"]) == name;
}

void remove_entries(Json& config, const std::string& name) {
  for (const char* section : sections) {
    if (!config.contains(section) || config[section].is_null()) continue;
    std::erase_if(config[section].get_ref<Json::array_t&>(), [&](const Json& entry) { return is_named(entry, name); });
  }
}

}  // namespace

std::string context_name(const std::string& cluster) {
  return "k8slab-" + cluster;
}

Json make_kubeconfig(const std::string& name, const std::string& server, const TlsCredentials& credentials) {
  const Json user{{"client-certificate-data", base64(credentials.certificate)},
                  {"client-key-data", base64(credentials.key)}};
  const Json cluster{{"server", server}, {"certificate-authority-data", base64(credentials.ca)}};
  return {{"apiVersion", "v1"},
          {"kind", "Config"},
          {"clusters", {{{"name", name}, {"cluster", cluster}}}},
          {"users", {{{"name", name}, {"user", user}}}},
          {"contexts", {{{"name", name}, {"context", {{"cluster", name}, {"user", name}}}}}},
          {"current-context", name}};
}

Path user_kubeconfig_path() {
  for (const auto& path : split(environment("KUBECONFIG").value_or(""), ':')) {
    if (!path.empty()) return expand_home(path);
  }
  return expand_home("~/.kube/config");
}

void merge_kubeconfig(Json& theirs, const Json& ours) {
  if (theirs.is_null()) theirs = {{"apiVersion", "v1"}, {"kind", "Config"}};
  const std::string name = ours["current-context"];
  for (const char* section : sections) {
    Json& entries = theirs[section];
    const auto earlier =
        std::find_if(entries.begin(), entries.end(), [&](const Json& it) { return is_named(it, name); });
    if (earlier == entries.end()) {
      entries.push_back(ours[section][0]);
      continue;
    }
    const Json chosen_namespace = field_at(*earlier, "/context/namespace");
    *earlier = ours[section][0];
    if (!chosen_namespace.is_null()) (*earlier)["context"]["namespace"] = chosen_namespace;
  }
  theirs["current-context"] = ours["current-context"];
}

void unmerge_kubeconfig(Json& theirs, const std::string& name, const std::string& previous) {
  remove_entries(theirs, name);
  if (scalar_text(theirs.value("current-context", Json())) != name) return;
  const bool still_there = std::ranges::any_of(theirs.value("contexts", Json()),
                                               [&](const Json& entry) { return is_named(entry, previous); });
  theirs["current-context"] = still_there ? previous : "";
}

std::string with_server(const std::string& kubeconfig, const std::string& server) {
  Json config = to_tree(parse_yaml(kubeconfig, "kubeconfig"));
  // The API's certificate cannot name every address that it may be forwarded to.
  config["clusters"][0]["cluster"].update({{"server", server}, {"tls-server-name", "kubernetes"}});
  return to_yaml(config);
}

}  // namespace k8slab
