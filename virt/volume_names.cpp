#include "virt/volume_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/digest.h"

namespace k8slab {
namespace {

bool is_of_kind(const std::string& volume, const std::string& kind) {
  const Strings parts = split(volume, '.');
  return parts.size() == 3 && parts[0] == kind && parts[1].size() == 16 && parse_unsigned(parts[1], 16);
}

}  // namespace

// No domain's name holds a dot, so no two nodes' volumes can have the same name.
NodeVolumes::NodeVolumes(const Cluster& cluster, const Node& node)
    : root(root_volume(node.domain)), console(console_volume(node.domain)) {
  for (const auto& disk : node.disks) extra.push_back(extra_volume(node.domain, disk.slot));
  for (const auto& disk : node.shared_disks) shared.push_back(shared_disk_volume(cluster.name, disk.name));
  if (node.kernel.boots_directly()) boot_pins = boot_pins_of(node.domain);
  if (!node.blank) seed = seed_volume(node.domain);
  if (cluster.takes_payload() && (node.in_kubernetes() || node.wants_kubectl)) payload = payload_volume(cluster.name);
}

Strings NodeVolumes::all() const {
  Strings names = extra;
  names.insert(names.end(), {root, seed, payload, console});
  for (const Strings* more : {&shared, &boot_pins}) names.insert(names.end(), more->begin(), more->end());
  std::erase(names, "");
  return names;
}

std::string root_volume(const std::string& domain) {
  return domain + ".qcow2";
}

std::string seed_volume(const std::string& domain) {
  return domain + ".seed.iso";
}

std::string memory_volume_of(const std::string& domain) {
  return domain + ".memory.img";
}

std::string pin_volume_of(const std::string& domain) {
  return domain + ".memory.qcow2";
}

std::string payload_volume(const std::string& cluster) {
  return cluster + ".payload.iso";
}

Strings boot_pins_of(const std::string& domain) {
  return {domain + ".kernel.qcow2", domain + ".initramfs.qcow2"};
}

std::string shared_disk_volume(const std::string& cluster, const std::string& name) {
  return fmt::format("{}.{}.shared", cluster, name);
}

bool is_disk(const std::string& volume) {
  const auto is_its_end = [&](const std::string& pin) { return volume.ends_with(pin); };
  return is_shared_disk(volume) || (is_qcow2(volume) && std::ranges::none_of(boot_pins_of(""), is_its_end));
}

bool is_shared_disk(const std::string& volume) {
  return volume.ends_with(".shared");
}

bool is_qcow2(const std::string& volume) {
  return volume.ends_with(".qcow2");
}

bool is_volume_of(const std::string& volume, const std::string& domain) {
  return volume.starts_with(domain + ".") && !volume.ends_with(".payload.iso") && !is_shared_disk(volume);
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

std::string baked_volume(const std::string& recipe, const std::string& extension) {
  return fmt::format("k8slab-baked.{}.{}", sha256(recipe).substr(0, 16), extension);
}

bool is_base_volume(const std::string& volume) {
  return volume.starts_with("k8slab-base.");
}

bool is_shared_volume(const std::string& volume) {
  return is_of_kind(volume, "k8slab-base") || is_of_kind(volume, "k8slab-baked");
}

std::string layer_volume(const std::string& recipe, const std::string& format) {
  return fmt::format("k8slab-layer.{}.{}", sha256(recipe).substr(0, 16), format);
}

bool is_layer(const std::string& volume) {
  return is_of_kind(volume, "k8slab-layer");
}

std::string format_of(const std::string& volume) {
  return is_qcow2(volume) ? "qcow2" : "raw";
}

std::string unfinished_mark(const std::string& volume) {
  return volume + std::string(unfinished_suffix);
}

std::string snapshot_prefix(const std::string& id) {
  return "k8slab-snapshot." + id + ".";
}

std::string resuming_prefix(const std::string& id) {
  return "k8slab-resumed." + id + ".";
}

}  // namespace k8slab
