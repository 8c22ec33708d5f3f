#include <fmt/format.h>

#include "bootstrap/embedded.h"
#include "bootstrap/runtimes/runtime.h"
#include "core/http.h"
#include "images/mirrors.h"

namespace k8slab {
namespace {

class Crio : public ContainerRuntime {
 public:
  std::string service() const override { return "crio"; }
  std::string scope_prefix() const override { return "crio-"; }
  std::string_view script() const override { return embedded::crio_sh; }

  CopiedFile configuration() const override {
    return {"/etc/crio/crio.conf.d/10-k8slab.conf", std::string(embedded::crio_toml), "0644"};
  }

  Files other_files() const override {
    const Json policy{{"default", Json::array({{{"type", "insecureAcceptAnything"}}})}};
    return {{"/etc/crio/policy.json", policy.dump() + "\n", "0644"},
            {"/etc/containers/registries.conf.d/90-k8slab.conf", "unqualified-search-registries = [\"docker.io\"]\n",
             "0644"}};
  }

  Files pull_files(const Cluster& cluster, const std::string& authority) const override {
    Files files;
    std::string table;
    for (const auto& [registry, mirror] : registry_mirrors_for_nodes(cluster.mirrors)) {
      const std::string url = printable_url(registry_api(cluster.mirrors, registry));
      Strings parts = split(url.substr(url.find("://") + 3), '/');
      // It takes a host and a repository's prefix. The cluster file warns of any other mirror.
      if (parts.at(1) != "v2") continue;
      parts.erase(parts.begin() + 1);
      table += fmt::format("[[registry]]\nlocation = {}\nmirror = [{{location = {}, insecure = {}}}]\n",
                           Json(registry).dump(), Json(join(parts, "/")).dump(), url.starts_with("http:"));
    }
    if (!cluster.registry.empty()) {
      const std::string endpoint = cluster.registry_endpoint().str();
      table += fmt::format("[[registry]]\nprefix = {}\nlocation = {}\n", Json(cluster.registry).dump(),
                           Json(endpoint).dump());
      files.push_back({"/etc/containers/certs.d/" + endpoint + "/ca.crt", authority, "0644"});
    }
    if (!table.empty()) files.push_back({"/etc/containers/registries.conf.d/91-k8slab-mirrors.conf", table, "0644"});
    return files;
  }
};

}  // namespace

const ContainerRuntime& crio() {
  static const Crio runtime;
  return runtime;
}

}  // namespace k8slab
