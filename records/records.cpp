#include "records/records.h"

#include <algorithm>

namespace k8slab {
namespace {

std::vector<Interface> interfaces_in(const Mark& mark) {
  std::vector<Interface> interfaces;
  for (const auto& text : split(setting_in(mark, "interfaces"), ',')) {
    Strings words = split(trim(text), ' ');
    words.resize(3);
    interfaces.push_back({words[0], Ip::parse(words[1]).value_or(Ip()), {}, Mac::parse(words[2]).value_or(Mac())});
  }
  return interfaces;
}

Disks disks_in(const Mark& mark) {
  Disks disks;
  if (setting_in(mark, "disks").empty()) return disks;
  const Strings shapes = split(replace_all(setting_in(mark, "disks"), "; ", "\n"), '\n');
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    const auto listed = [&](const std::string& setting) {
      const Strings values = split(setting_in(mark, "disks." + setting), ',');
      return index < values.size() ? values[index] : "";
    };
    const Strings words = split(shapes[index], ' ');
    disks.push_back({parse_size(words.front()).value_or(0), words.size() > 1 ? words.back() : "", listed("names"),
                     static_cast<int>(parse_unsigned(listed("slots")).value_or(index)), listed("bus"), listed("serial"),
                     listed("filesystem"), listed("sectorSize")});
  }
  return disks;
}

Disks shared_disks_in(const Mark& mark) {
  Disks disks;
  for (const auto& text : split(setting_in(mark, "disks.shared"), ';')) {
    const Strings words = split(trim(text), ' ');
    if (words.size() > 1) disks.push_back({.size = parse_size(words[1]).value_or(0), .name = words[0]});
  }
  return disks;
}

template <typename Value>
std::vector<Value> parse_each(const std::string& list, char separator) {
  std::vector<Value> values;
  for (const auto& text : split(list, separator)) {
    if (const auto value = Value::parse(text)) values.push_back(*value);
  }
  return values;
}

}  // namespace

std::string setting_in(const Mark& mark, const std::string& name) {
  return mark.settings.contains(name) ? mark.settings.at(name) : "";
}

Guest guest_of(const Mark& mark) {
  Guest guest{.name = setting_in(mark, "node"),
              .blank = setting_in(mark, "image") == "none",
              .interfaces = {{.address = mark.address.value_or(Ip())}}};
  for (const Role role : {Role::control_plane, Role::machine}) {
    if (setting_in(mark, "role") == to_string(role)) guest.role = role;
  }
  return guest;
}

NodeRecord node_record(const Mark& mark) {
  const auto setting = [&](const char* name) { return setting_in(mark, name); };
  NodeRecord record{
      .guest = guest_of(mark),
      .distro = distro_named(setting("distro")),
      .releases = {Version::parse(setting("kubernetes.version")), setting("etcd"), setting("kubernetes.vipHolder"),
                   Version::parse(replace_all(setting("image"), "talos-", ""))},
      .runtime = setting("runtime").empty() ? default_runtime : setting("runtime"),
      .memory = parse_size(setting("memory")).value_or(0),
      .disk = parse_size(setting("disk")).value_or(0),
      .disks = disks_in(mark),
      .shared_disks = shared_disks_in(mark),
      .kubelet = Version::parse(setting("kubelet")),
      .accel = setting("libvirt.accel") == to_string(Accel::kvm) ? Accel::kvm : Accel::tcg,
      .pool = setting("libvirt.pool"),
      .has_mounts = !setting("mounts.folders").empty(),
      .boots_directly = !setting("kernel.from").empty() || !setting("kernel.args").empty(),
      .has_secure_state = !setting("vm.tpm").empty() || !setting("vm.secureBoot").empty(),
      .ssh_user = setting("ssh.user"),
      .has_cni = setting("kubernetes.cni") != "none",
      .vip = Ip::parse(setting("kubernetes.vip")),
      .inner_subnets =
          parse_each<Cidr>(setting("kubernetes.podSubnet") + "," + setting("kubernetes.serviceSubnet"), ','),
      .takes_talos_commands = !setting(talos_clone_setting).empty()};
  record.guest.interfaces = interfaces_in(mark);
  return record;
}

Network network_record(const Mark& mark) {
  const auto setting = [&](const char* name) { return setting_in(mark, name); };
  Network network{.bridge = setting("bridge"),
                  .gateway = Ip::parse(setting("gateway")).value_or(Ip()),
                  .domain = setting("domain"),
                  .dns = parse_each<Ip>(setting("dns"), ' '),
                  .mtu = static_cast<int>(parse_unsigned(setting("mtu")).value_or(0))};
  for (const NetworkMode mode : {NetworkMode::route, NetworkMode::isolated, NetworkMode::bridge}) {
    if (setting("mode") == to_string(mode)) network.mode = mode;
  }
  for (const Cidr& subnet : parse_each<Cidr>(setting("cidr"), ',')) {
    if (subnet.base.v6) {
      network.cidr6 = subnet;
    } else {
      network.cidr = subnet;
    }
  }
  return network;
}

}  // namespace k8slab
