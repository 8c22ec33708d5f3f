#include "virt/volume_names.h"

#include <fmt/format.h>

#include "core/digest.h"

namespace k8slab {

// No domain's name holds a dot, so no two nodes' volumes can have the same name.
NodeVolumes::NodeVolumes(const Cluster& cluster, const Node& node)
    : root(root_volume(node.domain)), console(console_volume(node.domain)) {
  for (const auto& disk : node.disks) extra.push_back(extra_volume(node.domain, disk.slot));
  if (!node.blank) seed = seed_volume(node.domain);
  if (cluster.traits().takes_payload && (node.in_kubernetes() || node.wants_kubectl))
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

std::string seed_volume(const std::string& domain) {
  return domain + ".seed.iso";
}

bool is_disk(const std::string& volume) {
  return volume.ends_with(".qcow2");
}

bool is_volume_of(const std::string& volume, const std::string& domain) {
  return volume.starts_with(domain + ".") && !volume.ends_with(".payload.iso");
}

std::string console_volume(const std::string& domain) {
  return domain + ".console.log";
}

std::string extra_volume(const std::string& domain, int slot) {
  return fmt::format("{}.data{}.qcow2", domain, slot);
}

std::string base_volume(const std::string& sha256, const std::string& format) {
  return fmt::format("k8slab-base.{}.{}", sha256.substr(0, 16), format);
}

std::string baked_volume(const std::string& recipe) {
  return fmt::format("k8slab-baked.{}.qcow2", sha256(recipe).substr(0, 16));
}

bool is_base_volume(const std::string& volume) {
  return volume.starts_with("k8slab-base.");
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
