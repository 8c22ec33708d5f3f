#include "plan/marks.h"

#include <fmt/format.h>

#include "bootstrap/talos/machine_config.h"
#include "core/digest.h"
#include "core/http.h"
#include "plan/disks.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

std::string cni_fact(const Addon& cni) {
  return !cni.is_own() ? cni.name : cni.release() ? cni.key() : "manifest";
}

/// Stands for settings that may be long or secret. The order of keys plays no part.
std::string fingerprint(const Json& settings) {
  const auto bytes = nlohmann::json::to_cbor(nlohmann::json(settings));
  return settings.empty() ? "" : "#" + sha256(std::string(bytes.begin(), bytes.end())).substr(0, 12);
}

std::set<std::string> filters_of(const Cluster& cluster, const Node& node) {
  std::set<std::string> filters;
  for (const auto& interface : node.interfaces) {
    if (const auto& network = cluster.network(interface.network); network.allow)
      filters.insert(filter_name(cluster, network));
  }
  return filters;
}

}  // namespace

StringMap cluster_facts(const Cluster& cluster, const std::string& pool) {
  const auto& kubernetes = cluster.kubernetes;
  const bool has_holder = kubernetes.vip && !cluster.traits().runs_control_plane_itself;
  return {{"distro", cluster.traits().name},
          {"libvirt.pool", pool},
          {"disposable", cluster.disposable ? "true" : ""},
          {"tuning", cluster.tuning},
          {"kubernetes.podSubnet", join(texts_of(kubernetes.pod_subnets), ",")},
          {"kubernetes.serviceSubnet", join(texts_of(kubernetes.service_subnets), ",")},
          {"kubernetes.cni", cni_fact(kubernetes.cni)},
          {"kubernetes.vip", kubernetes.vip ? kubernetes.vip->str() : ""},
          {"kubernetes.vipHolder", has_holder ? kubernetes.vip_holder : ""},
          {"kubernetes.patches", fingerprint(kubernetes.patches)},
          {"kubernetes.featureGates", kubernetes.flags_for("kube-apiserver")["feature-gates"]},
          {"kubernetes.runtimeConfig", kubernetes.flags_for("kube-apiserver")["runtime-config"]},
          {"ssh.user", cluster.ssh_user}};
}

StringMap identity_facts(const Node& node) {
  Strings interfaces;
  for (const auto& interface : node.interfaces)
    interfaces.push_back(join({interface.network, interface.address.str(), interface.mac.str()}, " "));
  return {{"node", node.name}, {"role", to_string(node.role)}, {"interfaces", join(interfaces, ", ")}};
}

StringMap first_boot_facts(const Cluster& cluster, const Node& node) {
  Json files = Json::array();
  for (const auto& file : node.files) files.push_back({file->path, file->digest, file->mode, file->owner});
  StringMap facts{{"image", node.blank ? "none" : printable_url(cluster.image_name)},
                  {"vm.firmware", node.vm.uefi ? "uefi" : "bios"},
                  {"kubectl", node.wants_kubectl ? "true" : ""},
                  {"files", fingerprint(files)},
                  {"ssh.authorizedKeys", fingerprint(cluster.authorized_keys)}};
  if (!cluster.traits().has_machine_config) {
    facts[cluster.traits().customisation_key] = fingerprint(node.customisations);
    return facts;
  }
  Strings mounts;
  for (const auto& disk : node.disks) {
    if (!disk.mount.empty()) mounts.push_back(disk.mount);
  }
  facts["mounts"] = join(mounts, " ");
  const std::string schematic = cluster.image.schematic.value_or("");
  facts["talos.extensions or kernelArgs"] = schematic.empty() ? "" : fingerprint(schematic);
  return facts;
}

StringMap machine_config_facts(const Cluster& cluster, const Node& node) {
  if (!cluster.traits().has_machine_config) return {};
  // A mark is no place for anything that is made from a password.
  Strings registries;
  for (const auto& [registry, login] : cluster.trust.logins) registries.push_back(registry);
  StringMap facts{
      {cluster.traits().customisation_key, fingerprint(node.customisations)},
      {"talos.timeServers", join(cluster.time_servers, " ")},
      {"logins", join(registries, " ")},
      {"caCertificates", fingerprint(cluster.trust.authorities)},
      {"proxy", printable_url(cluster.proxy.url)},
      {"proxy.except", join(cluster.proxy.exceptions, " ")},
      {"registry", cluster.registry.empty() ? "" : cluster.registry + " on " + cluster.first_control_plane().name}};
  facts[talos_clone_fact] = cluster.takes_payload() ? "on" : "";
  facts["local-path's folder"] = has_local_path(cluster) ? "shared with the kubelet" : "";
  if (node.is_control_plane()) facts["scheduling on control planes"] = cluster.has_workers() ? "off" : "on";
  return facts;
}

StringMap hardware_facts(const Cluster& cluster, const Node& node, const Platform& platform) {
  const auto& vm = node.vm;
  const auto filters = filters_of(cluster, node);
  Strings folders;
  for (const auto& folder : node.folders)
    folders.push_back(
        fmt::format("{} at {}{}", folder.source.string(), folder.path, folder.is_read_only ? ", read-only" : ""));
  StringMap facts{{"cpus", std::to_string(node.cpus)},
                  {"memory", fmt::format("{}MiB", node.memory / MiB)},
                  {"disk", fmt::format("{}MiB", node.disk / MiB)},
                  {"libvirt.accel", to_string(platform.accel())},
                  {"vm.machine", vm.machine},
                  {"vm.cpuMode", vm.cpu_mode},
                  {"vm.graphics", trim(vm.graphics + " " +
                                       (!vm.graphics.empty() && vm.graphics_listen ? vm.graphics_listen->str() : ""))},
                  {folders_fact, join(folders, "; ")},
                  {"vm.boot", join(vm.boot, " ")},
                  {"filters", join({filters.begin(), filters.end()}, " ")}};
  facts.merge(disk_facts(node.disks));
  return facts;
}

StringMap release_facts(const Cluster& cluster) {
  return {{"kubernetes.version", cluster.kubernetes.version.str()},
          {"etcd", cluster.traits().runs_control_plane_itself ? "" : cluster.versions.at("etcd")}};
}

Running running_in(const Mark& mark) {
  return {Version::parse(mark.fact("kubernetes.version")), mark.fact("etcd"), mark.fact("kubernetes.vipHolder"),
          Version::parse(replace_all(mark.fact("image"), "talos-", ""))};
}

void keep_guests_facts(const Cluster& cluster, const Node& node, const Mark& present, Mark& mark) {
  StringMap kept = release_facts(cluster);
  kept.merge(machine_config_facts(cluster, node));
  kept.insert({{"image", ""}, {outside_etcd_fact, ""}});
  for (const auto& [name, value] : kept) mark.facts[name] = present.fact(name);
}

Mark node_mark(const Cluster& cluster, const Node& node, const Platform& platform, const std::string& pool,
               const std::string& id) {
  const Strings volumes = NodeVolumes(cluster, node).all();
  Mark mark{cluster.name,
            id,
            pool,
            {volumes.begin(), volumes.end()},
            filters_of(cluster, node),
            reservations_of(cluster, node)};
  mark.facts = {{"disks.names", disk_names(node.disks)},
                {"domain", node.domain},
                {"address", node.address().str()},
                {"api", cluster.api_address().str()},
                {agent_fact, cluster.has_agent(node) ? "true" : ""}};
  for (auto facts :
       {cluster_facts(cluster, pool), identity_facts(node), first_boot_facts(cluster, node),
        machine_config_facts(cluster, node), hardware_facts(cluster, node, platform), release_facts(cluster)}) {
    mark.facts.merge(facts);
  }
  std::erase_if(mark.facts, [](const auto& fact) { return fact.second.empty(); });
  return mark;
}

Mark network_mark(const Cluster& cluster, const Network& network, const std::string& pool, const std::string& id) {
  Mark mark{cluster.name, id, pool};
  mark.facts = {{"network", network.libvirt_name},
                {"mode", to_string(network.mode)},
                {"bridge", network.bridge},
                {"cidr", network.cidr.str() + (network.cidr6 ? "," + network.cidr6->str() : "")},
                {"gateway", network.gateway.str()},
                {"domain", network.domain},
                {"dns", join(texts_of(network.dns), " ")},
                {"mtu", network.mtu == 0 ? "" : std::to_string(network.mtu)},
                {"dhcp", network.dhcp ? network.dhcp->first.str() + "-" + network.dhcp->last.str() : ""}};
  for (const auto& node : cluster.nodes) {
    for (const auto& volume : NodeVolumes(cluster, node).all()) mark.volumes.insert(volume);
    mark.filters.merge(filters_of(cluster, node));
  }
  return mark;
}

}  // namespace k8slab
