#include "virt/volume_names.h"

#include <fmt/format.h>

#include "core/digest.h"

namespace k8slab {

// No domain's name holds a dot, so no two nodes' volumes can have the same name.
NodeVolumes::NodeVolumes(const Cluster& cluster, const Node& node)
    : root(root_volume(node.domain)), console(console_volume(node.domain)) {
  for (std::size_t index = 0; index < node.disks.size(); ++index) extra.push_back(extra_volume(node.domain, index));
  if (!node.blank) seed = node.domain + ".seed.iso";
  if (cluster.distro == Distro::kubeadm && (node.in_kubernetes() || node.wants_kubectl))
    payload = cluster.name + ".payload.iso";
}

Strings NodeVolumes::all() const {
  Strings names = extra;
  names.insert(names.end(), {root, seed, payload, console});
  std::erase(names, "");
  return names;
}

std::string root_volume(const std::string& domain) {
  return domain + ".qcow2";
}

std::string console_volume(const std::string& domain) {
  return domain + ".console.log";
}

std::string extra_volume(const std::string& domain, std::size_t index) {
  return fmt::format("{}.data{}.qcow2", domain, index);
}

std::string base_volume(const std::string& sha256, const std::string& format) {
  return fmt::format("k8slab-base.{}.{}", sha256.substr(0, 16), format);
}

std::string baked_volume(const std::string& recipe) {
  return fmt::format("k8slab-baked.{}.qcow2", sha256(recipe).substr(0, 16));
}

bool is_shared_volume(const std::string& volume) {
  const Strings parts = split(volume, '.');
  return parts.size() == 3 && (parts[0] == "k8slab-base" || parts[0] == "k8slab-baked") && parts[1].size() == 16 &&
         parse_unsigned(parts[1], 16);
}

std::string snapshot_prefix(const std::string& id) {
  return "k8slab-snapshot." + id + ".";
}

}  // namespace k8slab
