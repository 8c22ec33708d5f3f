#include "bootstrap/kubeadm/node_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "bootstrap/embedded.h"
#include "bootstrap/kubeadm/config.h"
#include "bootstrap/runtimes/runtime.h"
#include "cloudinit/system/system.h"
#include "core/toml.h"

namespace k8slab {
namespace {

std::vector<CopiedFile> login_files(const Cluster& cluster, const ContainerRuntime& runtime) {
  auto logins = cluster.trust.logins;
  std::vector<CopiedFile> files = runtime.keep_logins(cluster, logins);
  Json for_kubelet;
  for (const auto& [registry, login] : logins)
    for_kubelet["auths"][registry == "docker.io" ? "https://index.docker.io/v1/" : registry] = {{"auth", login.basic}};
  // Of the places where the kubelet looks, `kubeadm reset` spares this one.
  if (!for_kubelet.is_null()) files.push_back({"/.docker/config.json", for_kubelet.dump() + "\n", "0600"});
  return files;
}

std::vector<CopiedFile> proxy_files(const Cluster& cluster, const ContainerRuntime& runtime) {
  if (cluster.proxy.url.empty()) return {};
  std::string variables;
  for (const auto& [name, value] : cluster.proxy_variables()) variables += fmt::format("{}={}\n", name, value);
  return {{"/etc/k8slab/proxy.env", variables, "0600"},
          {fmt::format("/etc/systemd/system/{}.service.d/k8slab-proxy.conf", runtime.service()),
           "[Service]\nEnvironmentFile=/etc/k8slab/proxy.env\n", "0644"}};
}

Strings package_proxy_call(const Proxy& proxy) {
  Strings call{"set_package_proxy", contains(proxy.url, "@") ? "0600" : "0644", proxy.url};
  // apt knows only whole hosts.
  std::ranges::copy_if(proxy.exceptions, std::back_inserter(call), [](const std::string& host) {
    return host.find_first_of("/*:") == std::string::npos && !host.starts_with('.');
  });
  return call;
}

}  // namespace

CopiedFile runtime_configuration(const Cluster& cluster) {
  CopiedFile file = runtime_named(cluster.runtime.name).configuration();
  // A JSON string is also a TOML string.
  file.content = replace_all(file.content, "\"@PAUSE_IMAGE@\"", Json(component_images(cluster).at("pause")).dump());
  return file;
}

RoleSetup first_boot_settings(const Cluster& cluster, const std::string& authority) {
  RoleSetup setup{runtime_named(cluster.runtime.name).pull_files(cluster.without_logins(), authority)};
  std::string list;
  for (const auto& file : setup.files) list += file.path + "\n";
  if (!list.empty()) setup.files.push_back({"/var/lib/k8slab/settings", list, "0644"});
  if (!cluster.proxy.url.empty()) {
    setup.early_script = "[ ! -e /var/lib/k8slab/settings ] || exit 0\n" + family_functions() +
                         std::string(embedded::configure_node_sh) + shell_lines({package_proxy_call(cluster.proxy)});
  }
  return setup;
}

std::string configure_script(const Cluster& cluster, const Node& node, const std::string& authority) {
  const ContainerRuntime& runtime = runtime_named(cluster.runtime.name);
  std::vector<Strings> calls;
  for (const auto& files :
       {runtime.pull_files(cluster, authority), proxy_files(cluster, runtime), login_files(cluster, runtime)}) {
    for (const auto& file : files) calls.push_back({"put", file.path, file.mode, file.content});
  }
  const Strings& authorities = cluster.trust.authorities;
  for (std::size_t index = 0; index < authorities.size(); ++index)
    calls.push_back({"trust", std::to_string(index), authorities[index]});
  if (!cluster.proxy.url.empty()) calls.push_back(package_proxy_call(cluster.proxy));
  if (node.in_kubernetes() && !cluster.runtime.patches.empty()) {
    const CopiedFile plain = runtime_configuration(cluster);
    calls.push_back({"replace", plain.path, "0600", merged_toml(plain.content, cluster.runtime.patches)});
  }
  calls.push_back({"finish"});
  return fmt::format("{}{}{}{}", family_functions(), runtime.script(), embedded::configure_node_sh, shell_lines(calls));
}

}  // namespace k8slab
