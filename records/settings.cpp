#include "records/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "bootstrap/talos/machine_config.h"
#include "core/digest.h"
#include "core/http.h"
#include "records/records.h"
#include "virt/filters.h"
#include "virt/folder_server.h"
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

/// Empty if no disk has this setting, as a setting's default must be.
std::string list_of(const Disks& disks, std::string ExtraDisk::* setting) {
  Strings values;
  for (const auto& disk : disks) values.push_back(disk.*setting);
  return std::ranges::all_of(values, &std::string::empty) ? "" : join(values, ",");
}

StringMap disk_settings(const Disks& disks) {
  Strings shapes;
  Strings slots;
  bool is_in_order = true;
  for (const auto& disk : disks) {
    is_in_order = is_in_order && std::cmp_equal(disk.slot, slots.size());
    shapes.push_back(trim(fmt::format("{}MiB {}", disk.size / MiB, disk.mount)));
    slots.push_back(std::to_string(disk.slot));
  }
  return {{"disks", join(shapes, "; ")},
          {"disks.slots", is_in_order ? "" : join(slots, ",")},
          {"disks.bus", list_of(disks, &ExtraDisk::bus)},
          {"disks.serial", list_of(disks, &ExtraDisk::chosen_serial)},
          {"disks.sectorSize", list_of(disks, &ExtraDisk::sector_size)},
          {"disks.filesystem", list_of(disks, &ExtraDisk::chosen_file_system)}};
}

std::string shared_disks_of(const Node& node) {
  Strings disks;
  for (const auto& disk : node.shared_disks)
    disks.push_back(
        trim(fmt::format("{} {}MiB {} {} {}", disk.name, disk.size / MiB, disk.serial(), disk.bus, disk.sector_size)));
  return join(disks, "; ");
}

StringMap special_hardware_settings(const Node& node) {
  const VmSettings& vm = node.vm;
  Strings cards;
  for (const auto& it : node.interfaces) {
    const std::string cell = it.numa_cell ? fmt::format(" in cell {}", *it.numa_cell) : "";
    if (!it.model.empty() || it.numa_cell)
      cards.push_back(fmt::format("{}: {}{}", it.network, it.model.empty() ? "virtio" : it.model, cell));
  }
  const auto& topology = vm.topology;
  return {
      {"cpus.topology", topology ? fmt::format("{}x{}x{}", topology->sockets, topology->cores, topology->threads) : ""},
      {"vm.numa", vm.numa_cells == 0 ? "" : std::to_string(vm.numa_cells)},
      {"vm.iommu", vm.has_iommu ? "true" : ""},
      {"vm.hostDevices", join(texts_of(vm.host_devices), " ")},
      {"vm.xml", vm.xml_patch.empty() ? "" : fingerprint(vm.xml_patch)},
      {"interfaces.cards", join(cards, ", ")},
      {"disks.shared", shared_disks_of(node)}};
}

StringMap kernel_settings(const Kernel& kernel) {
  Strings pages;
  for (const auto& [size, count] : kernel.huge_pages)
    pages.push_back(fmt::format("{} of {}", count, format_size(size)));
  return {{"kernel.modules", join(kernel.modules, " ")},
          {"kernel.sysctls", fingerprint(kernel.sysctls)},
          {"hugepages", join(pages, ", ")}};
}

}  // namespace

StringMap boot_settings(const Node& node) {
  return {{"kernel.from", node.kernel.origin}, {"kernel.args", join(node.kernel.args, " ")}};
}

StringMap cluster_settings(const Cluster& cluster, const std::string& pool) {
  const auto& kubernetes = cluster.kubernetes;
  const bool has_holder = kubernetes.vip && !cluster.traits().runs_control_plane_itself;
  return {{"distro", cluster.traits().name},
          {"runtime", cluster.runtime.name == default_runtime ? "" : cluster.runtime.name},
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

StringMap identity_settings(const Node& node) {
  Strings interfaces;
  for (const auto& interface : node.interfaces)
    interfaces.push_back(join({interface.network, interface.address.str(), interface.mac.str()}, " "));
  return {{"node", node.name}, {"role", to_string(node.role)}, {"interfaces", join(interfaces, ", ")}};
}

StringMap first_boot_settings(const Cluster& cluster, const Node& node) {
  Json files = Json::array();
  for (const auto& file : node.files) files.push_back({file->path, file->digest, file->mode, file->owner});
  StringMap settings{{"vm.firmware", node.vm.uefi ? "uefi" : "bios"},
                     {"vm.secureBoot", node.vm.has_secure_boot ? "true" : ""},
                     {"vm.tpm", node.vm.has_tpm ? "true" : ""},
                     {"kubectl", node.wants_kubectl ? "true" : ""},
                     {"files", fingerprint(files)},
                     {"ssh.authorizedKeys", fingerprint(cluster.authorized_keys)}};
  if (!cluster.traits().has_machine_config) {
    settings[cluster.traits().customisation_key] = fingerprint(node.customisations);
    return settings;
  }
  Strings mounts;
  for (const auto& disk : node.disks) {
    if (!disk.mount.empty()) mounts.push_back(disk.mount);
  }
  settings["mounts"] = join(mounts, " ");
  const std::string schematic = cluster.image.schematic.value_or("");
  settings["talos.extensions or kernelArgs"] = schematic.empty() ? "" : fingerprint(schematic);
  return settings;
}

StringMap image_settings(const Node& node) {
  return {{"image", node.blank ? "none" : printable_url(node.image_name)}};
}

StringMap machine_config_settings(const Cluster& cluster, const Node& node) {
  if (!cluster.traits().has_machine_config) return {};
  // A mark is no place for anything that is made from a password.
  Strings registries;
  for (const auto& [registry, login] : cluster.trust.logins) registries.push_back(registry);
  StringMap settings{
      {cluster.traits().customisation_key, fingerprint(node.customisations)},
      {"talos.timeServers", join(cluster.time_servers, " ")},
      {"logins", join(registries, " ")},
      {"caCertificates", fingerprint(cluster.trust.authorities)},
      {"proxy", printable_url(cluster.proxy.url)},
      {"proxy.except", join(cluster.proxy.exceptions, " ")},
      {"registry", cluster.registry.empty() ? "" : cluster.registry + " on " + cluster.first_control_plane().name}};
  settings[talos_clone_setting] = cluster.takes_payload() ? "on" : "";
  settings["local-path's folder"] = has_local_path(cluster) ? "shared with the kubelet" : "";
  if (node.is_control_plane()) settings["scheduling on control planes"] = cluster.has_workers() ? "off" : "on";
  return settings;
}

StringMap hardware_settings(const Cluster& cluster, const Node& node, Accel accel) {
  const auto& vm = node.vm;
  const auto filters = filters_of(cluster, node);
  Strings folders;
  for (const auto& folder : node.folders)
    folders.push_back(
        fmt::format("{} at {}{}", folder.source.string(), folder.path, folder.is_read_only ? ", read-only" : ""));
  StringMap settings{
      {"cpus", std::to_string(node.cpus)},
      {"memory", fmt::format("{}MiB", node.memory / MiB)},
      {"disk", fmt::format("{}MiB", node.disk / MiB)},
      {"libvirt.accel", to_string(accel)},
      {"vm.machine", vm.machine},
      {"vm.cpuMode", vm.cpu_mode},
      {"vm.graphics",
       trim(vm.graphics + " " + (!vm.graphics.empty() && vm.graphics_listen ? vm.graphics_listen->str() : ""))},
      {"mounts.folders", join(folders, "; ")},
      {"the server of mounts", folders.empty() ? "" : folder_server().string()},
      {"vm.boot", join(vm.boot, " ")},
      {"filters", join({filters.begin(), filters.end()}, " ")}};
  for (const auto& group :
       {disk_settings(node.disks), special_hardware_settings(node), boot_settings(node), kernel_settings(node.kernel)})
    settings.insert(group.begin(), group.end());
  return settings;
}

StringMap release_settings(const Cluster& cluster, const Node& node) {
  return {{"kubelet", node.kubelet ? node.kubelet->str() : ""},
          {"kubernetes.version", cluster.kubernetes.version.str()},
          {"etcd", cluster.traits().runs_control_plane_itself ? "" : cluster.versions.at("etcd")}};
}

StringMap build_settings(const Cluster& cluster) {
  Strings origins{cluster.kubernetes.builds.origin, cluster.runtime.builds.origin};
  std::erase(origins, "");
  // An upgrade puts the new release's programs in their place.
  if (!origins.empty()) origins.push_back(cluster.kubernetes.version.str());
  return {{"own builds", fingerprint(origins)}};
}

StringMap unsettled_build_settings() {
  return {{"own builds", "#changing"}};
}

StringMap disk_name_settings(const Disks& disks) {
  return {{"disks.names", list_of(disks, &ExtraDisk::name)}};
}

Strings differences(const Mark& mark, const StringMap& wanted) {
  Strings found;
  for (const auto& [name, value] : wanted) {
    const char* unset = name == "runtime" ? default_runtime : "none";
    const auto shown = [&](const std::string& text) { return text.empty() ? unset : text; };
    const std::string before = setting_in(mark, name);
    if (before == value) continue;
    found.push_back(before.starts_with('#') || value.starts_with('#')
                        ? name + " changed"
                        : fmt::format("{} {} -> {}", name, shown(before), shown(value)));
  }
  return found;
}

void keep_what_the_guest_has(const Cluster& cluster, const Node& node, const Mark& present, Mark& mark) {
  for (const auto& group : {release_settings(cluster, node), machine_config_settings(cluster, node),
                            image_settings(node), build_settings(cluster)}) {
    for (const auto& [name, value] : group) mark.note({{name, setting_in(present, name)}});
  }
  mark.agent = present.agent;
  mark.is_outside_etcd = present.is_outside_etcd;
}

void note_what_is_due(const Node& node, const std::optional<Mark>& present, Mark& mark) {
  const Mark before = present.value_or(Mark());
  mark.is_kernel_untried = before.is_kernel_untried || !differences(before, boot_settings(node)).empty();
  const bool has_more_interfaces = node_record(before).guest.interfaces.size() < node.interfaces.size();
  mark.has_unused_devices = present && !node.blank && (before.has_unused_devices || has_more_interfaces);
}

StringMap network_settings(const Network& network) {
  return {{"mode", to_string(network.mode)},
          {"bridge", network.bridge},
          {"cidr", network.cidr.str() + (network.cidr6 ? "," + network.cidr6->str() : "")},
          {"gateway", network.gateway.str()},
          {"domain", network.domain},
          {"dns", join(texts_of(network.dns), " ")},
          {"mtu", network.mtu == 0 ? "" : std::to_string(network.mtu)},
          {"dhcp", network.dhcp ? network.dhcp->first.str() + "-" + network.dhcp->last.str() : ""}};
}

StringMap emulation_settings() {
  return {{"libvirt.accel", to_string(Accel::tcg)}};
}

StringMap last_use_settings(const std::string& time) {
  return {{"used", time}};
}

std::string last_use_of(const Mark& mark) {
  return setting_in(mark, "used");
}

Mark node_mark(const Cluster& cluster, const Node& node, Accel accel, const std::string& pool, const std::string& id) {
  const Strings volumes = NodeVolumes(cluster, node).all();
  Mark mark{.cluster = cluster.name,
            .id = id,
            .pool = pool,
            .volumes = {volumes.begin(), volumes.end()},
            .filters = filters_of(cluster, node),
            .reservations = reservations_of(cluster, node),
            .domain = node.domain,
            .address = node.address(),
            .api = cluster.api_address(),
            .agent = cluster.has_agent(node) ? Agent::scripts : Agent::none};
  for (const auto& group :
       {cluster_settings(cluster, pool), identity_settings(node), first_boot_settings(cluster, node),
        image_settings(node), machine_config_settings(cluster, node), hardware_settings(cluster, node, accel),
        disk_name_settings(node.disks), release_settings(cluster, node)}) {
    mark.note(group);
  }
  return mark;
}

Mark network_mark(const Cluster& cluster, const Network& network, const std::string& pool, const std::string& id) {
  Mark mark{.cluster = cluster.name, .id = id, .pool = pool, .network = network.libvirt_name};
  mark.note(network_settings(network));
  for (const auto& node : cluster.nodes) {
    for (const auto& volume : NodeVolumes(cluster, node).all()) mark.volumes.insert(volume);
    mark.filters.merge(filters_of(cluster, node));
  }
  return mark;
}

}  // namespace k8slab
