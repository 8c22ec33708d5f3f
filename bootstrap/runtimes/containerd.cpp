#include <fmt/format.h>

#include "bootstrap/embedded.h"
#include "bootstrap/runtimes/runtime.h"
#include "core/http.h"
#include "images/mirrors.h"

namespace k8slab {
namespace {

/// The kubelet chooses a login by the image's name, so containerd has to know that of a mirror.
std::string login_header(const std::string& url, const std::map<std::string, Login>& logins) {
  const auto login = logins.find(split(printable_url(url), '/').at(2));
  if (login == logins.end() || login->second.basic.empty()) return "";
  return "\nheader = {Authorization = " + Json("Basic " + login->second.basic).dump() + "}";
}

class Containerd : public ContainerRuntime {
 public:
  std::string service() const override { return "containerd"; }
  std::string scope_prefix() const override { return "cri-containerd-"; }
  std::string_view script() const override { return embedded::containerd_sh; }

  CopiedFile configuration() const override {
    return {"/etc/containerd/config.toml", std::string(embedded::containerd_toml), "0644"};
  }

  Files pull_files(const Cluster& cluster, const std::string& /*authority*/) const override {
    Files files;
    const auto send_pulls = [&](const std::string& registry, const std::string& url, const std::string& setting) {
      files.push_back(
          {"/etc/containerd/certs.d/" + registry + "/hosts.toml",
           fmt::format("[host.{}]\ncapabilities = [\"pull\", \"resolve\"]\n{}\n", Json(url).dump(), setting), "0600"});
    };
    for (const auto& [registry, mirror] : registry_mirrors_for_nodes(cluster.mirrors))
      send_pulls(registry, registry_api(cluster.mirrors, registry),
                 "override_path = true" + login_header(mirror, cluster.trust.logins));
    if (!cluster.registry.empty())
      send_pulls(cluster.registry, cluster.registry_endpoint().https_url(), "ca = \"/etc/kubernetes/pki/ca.crt\"");
    return files;
  }

  /// It offers a login from the kubelet to each mirror too, so it keeps that of a mirrored registry itself, by host.
  Files keep_logins(const Cluster& cluster, std::map<std::string, Login>& logins) const override {
    std::string kept;
    for (const auto& [registry, mirror] : registry_mirrors_for_nodes(cluster.mirrors)) {
      if (const auto login = logins.extract(registry)) {
        kept += fmt::format("\n[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.{}.auth]\nauth = {}\n",
                            Json(registry_host(registry)).dump(), Json(login.mapped().basic).dump());
      }
    }
    if (kept.empty()) return {};
    return {{"/etc/k8slab/logins.toml", kept, "0600"},
            {"/etc/systemd/system/containerd.service.d/k8slab-logins.conf",
             std::string(embedded::containerd_logins_conf), "0644"}};
  }
};

}  // namespace

const ContainerRuntime& containerd() {
  static const Containerd runtime;
  return runtime;
}

}  // namespace k8slab
