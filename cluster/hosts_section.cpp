#include <fmt/format.h>

#include "cluster/sections.h"

namespace k8slab {
namespace {

Host read_host(const Field& field, const Host& defaults) {
  const auto accel = field["accel"].choice({"auto", "kvm", "tcg"}, "");
  Host host{field["name"].label(defaults.name), field["uri"].text(defaults.uri), field["pool"].text(defaults.pool),
            defaults.accel, field["overcommit"].integer(defaults.overcommit, 1, 20)};
  if (!accel.empty()) host.accel = accel == "kvm" ? Accel::kvm : accel == "tcg" ? Accel::tcg : Accel::automatic;
  if (host.pool.empty() || contains(host.pool, "/"))
    field["pool"].fail("expected the name of a libvirt pool, not a path");
  return host;
}

}  // namespace

void read_hosts(const Field& root, const ClusterFile& file, Cluster& cluster) {
  root["libvirt"].allow_keys({"uri", "pool", "accel", "overcommit"});
  Host common = read_host(root["libvirt"], {.name = "default", .pool = "default"});
  if (root["hosts"] && !(common.uri + file.uri).empty()) {
    root["hosts"].fail("each host has its own URI, so leave out libvirt.uri and --connect");
  }
  for (const auto& field : root["hosts"].items()) {
    field.allow_keys({"name", "uri", "pool", "accel", "overcommit"});
    field.required("uri");
    common.name = fmt::format("host-{}", cluster.hosts.size());
    const Host host = read_host(field, common);
    for (const auto& other : cluster.hosts) {
      if (other.name == host.name || other.uri == host.uri) field.fail("has the name or the URI of " + other.name);
    }
    cluster.hosts.push_back(host);
  }
  common.uri = choose_uri(file.uri, common.uri);
  if (cluster.hosts.empty()) cluster.hosts.push_back(common);
}

std::string choose_uri(const std::string& from_flag, const std::string& from_file) {
  if (!from_flag.empty()) return from_flag;
  return !from_file.empty() ? from_file : environment("LIBVIRT_DEFAULT_URI").value_or("qemu:///system");
}

Host default_host(const std::string& from_flag) {
  return {"default", choose_uri(from_flag), "default"};
}

}  // namespace k8slab
