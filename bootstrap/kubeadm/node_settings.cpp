#include "bootstrap/kubeadm/node_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "bootstrap/embedded.h"
#include "cloudinit/seed.h"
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

/// containerd reads these at each pull, and apt at each run.
std::vector<CopiedFile> passive_files(const Cluster& cluster, const std::map<std::string, Login>& logins = {}) {
  std::vector<CopiedFile> files;
  const auto send_pulls = [&](const std::string& registry, const std::string& url, const std::string& setting) {
    files.push_back({"/etc/containerd/certs.d/" + registry + "/hosts.toml",
                     fmt::format("[host.{}]\ncapabilities = [\"pull\", \"resolve\"]\n{}\n", Json(url).dump(), setting),
                     "0600"});
  };
  for (const auto& [registry, mirror] : registry_mirrors_for_nodes(cluster.mirrors))
    send_pulls(registry, registry_api(cluster.mirrors, registry),
               "override_path = true" + login_header(mirror, logins));
  if (!cluster.registry.empty())
    send_pulls(cluster.registry, cluster.registry_endpoint().https_url(), "ca = \"/etc/kubernetes/pki/ca.crt\"");
  if (cluster.proxy.url.empty()) return files;
  std::string apt = fmt::format("Acquire::http::Proxy \"{0}\";\nAcquire::https::Proxy \"{0}\";\n", cluster.proxy.url);
  // apt knows only whole hosts.
  for (const auto& host : cluster.proxy.exceptions) {
    if (host.find_first_of("/*:") == std::string::npos && !host.starts_with('.'))
      apt += fmt::format("Acquire::http::Proxy::{0} \"DIRECT\";\nAcquire::https::Proxy::{0} \"DIRECT\";\n", host);
  }
  files.push_back({"/etc/apt/apt.conf.d/91k8slab-proxy", apt, contains(cluster.proxy.url, "@") ? "0600" : "0644"});
  return files;
}

/// containerd offers a login from the kubelet to each mirror too, so it keeps that of a mirrored registry itself, by
/// host.
std::vector<CopiedFile> login_files(const Cluster& cluster) {
  const auto mirrors = registry_mirrors_for_nodes(cluster.mirrors);
  Json for_kubelet;
  std::string for_containerd;
  for (const auto& [registry, login] : cluster.trust.logins) {
    if (mirrors.contains(registry)) {
      for_containerd += fmt::format("\n[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.{}.auth]\nauth = {}\n",
                                    Json(registry_host(registry)).dump(), Json(login.basic).dump());
    } else {
      for_kubelet["auths"][registry == "docker.io" ? "https://index.docker.io/v1/" : registry] = {
          {"auth", login.basic}};
    }
  }
  std::vector<CopiedFile> files;
  // Of the places where the kubelet looks, `kubeadm reset` spares this one.
  if (!for_kubelet.is_null()) files.push_back({"/.docker/config.json", for_kubelet.dump() + "\n", "0600"});
  if (for_containerd.empty()) return files;
  files.push_back({"/etc/k8slab/logins.toml", for_containerd, "0600"});
  files.push_back({"/etc/systemd/system/containerd.service.d/k8slab-logins.conf",
                   std::string(embedded::containerd_logins_conf), "0644"});
  return files;
}

std::vector<CopiedFile> all_settings(const Cluster& cluster) {
  std::vector<CopiedFile> files = passive_files(cluster, cluster.trust.logins);
  const Strings& authorities = cluster.trust.authorities;
  for (std::size_t index = 0; index < authorities.size(); ++index)
    files.push_back({fmt::format("/usr/local/share/ca-certificates/k8slab-{}.crt", index), authorities[index], "0644"});
  if (!cluster.proxy.url.empty()) {
    std::string variables;
    for (const auto& [name, value] : cluster.proxy_variables()) variables += fmt::format("{}={}\n", name, value);
    files.push_back({"/etc/k8slab/proxy.env", variables, "0600"});
    files.push_back({"/etc/systemd/system/containerd.service.d/k8slab-proxy.conf",
                     "[Service]\nEnvironmentFile=/etc/k8slab/proxy.env\n", "0644"});
  }
  std::ranges::move(login_files(cluster), std::back_inserter(files));
  return files;
}

}  // namespace

std::vector<CopiedFile> first_boot_settings(const Cluster& cluster) {
  std::vector<CopiedFile> files = passive_files(cluster);
  std::string list;
  for (const auto& file : files) list += file.path + "\n";
  if (!files.empty()) files.push_back({"/var/lib/k8slab/settings", list, "0644"});
  return files;
}

std::string configure_script(const Cluster& cluster) {
  std::vector<Strings> calls;
  for (const auto& file : all_settings(cluster)) calls.push_back({"put", file.path, file.mode, file.content});
  calls.push_back({"finish"});
  return std::string(embedded::configure_node_sh) + shell_lines(calls);
}

}  // namespace k8slab
