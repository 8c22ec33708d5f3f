#include <fmt/format.h>

#include <algorithm>

#include "cluster/group.h"
#include "cluster/sections.h"
#include "core/digest.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

bool is_label_value(const std::string& text) {
  const auto is_edge = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  return text.empty() ||
         (text.size() <= 63 && is_edge(text.front()) && is_edge(text.back()) &&
          std::ranges::all_of(text, [&](char c) { return is_edge(c) || c == '-' || c == '_' || c == '.'; }));
}

void check_label(const Field& field, const std::string& key, const std::string& value) {
  const auto parts = split(key, '/');
  const bool valid_prefix =
      parts.size() == 1 || (parts.size() == 2 && std::ranges::all_of(split(parts[0], '.'), is_dns_label));
  if (!valid_prefix || parts.back().empty() || !is_label_value(parts.back())) {
    field.fail(fmt::format("\"{}\" is not a valid key; expected one such as tier or example.com/tier", key));
  }
  if (!is_label_value(value)) {
    field.fail(fmt::format("\"{}\" is not a valid value; expected at most 63 letters, digits and inner - _ .", value));
  }
}

Taint read_taint(const Field& field) {
  const Strings effects{"NoSchedule", "PreferNoSchedule", "NoExecute"};
  Taint taint;
  if (field.is_map()) {
    field.allow_keys({"key", "value", "effect"});
    taint = {field.required("key").text("key"), field["value"].text(), field.required("effect").choice(effects, "")};
  } else {
    const auto parts = split(field.text(), ':');
    const auto pair = split(parts.front(), '=');
    const auto effect = std::ranges::find(effects, lower(parts.back()), lower);
    if (parts.size() != 2 || pair.size() > 2 || effect == effects.end()) {
      field.fail("expected key=value:Effect, where the effect is " + join(effects, ", "));
      return taint;
    }
    taint = {pair.front(), pair.size() == 2 ? pair.back() : "", *effect};
  }
  check_label(field, taint.key, taint.value);
  return taint;
}

void read_sizes(const Field& field, Node& node) {
  node.memory = field["memory"].size(2 * GiB, MiB);
  node.disk = field["disk"].size(20 * GiB);
  const Bytes least = node.is_control_plane() ? GiB : node.in_kubernetes() ? 512 * MiB : 64 * MiB;
  if (node.memory < least) {
    field["memory"].fail(fmt::format("{} is too little for a {}, which needs {}; a bare number counts in MiB",
                                     format_size(node.memory), to_string(node.role), format_size(least)));
  } else if (node.is_control_plane() && (node.cpus < 2 || node.memory < 2 * GiB)) {
    field.warn("a control plane with less than 2 CPUs and 2 GiB is slow, and may run out of memory");
  }
}

std::string read_host_name(const Field& field, const Cluster& cluster) {
  Strings names;
  for (const auto& host : cluster.hosts) names.push_back(host.name);
  return field.choice(names, names.size() == 1 ? names.front() : "");
}

void check_keys_suit_role(const Field& field, const Node& node) {
  if (node.in_kubernetes()) field.refuse_keys({"kubectl"}, "only for `role: machine`");
  if (node.in_kubernetes() && node.blank) field["image"].fail("`none` is only for `role: machine`");
  if (node.role != Role::worker) field.refuse_keys({"kubernetes"}, "only workers can have a release of their own");
  if (!node.in_kubernetes()) field.refuse_keys({"labels", "taints"}, "a machine is not part of Kubernetes");
  if (node.blank)
    field.refuse_keys({"cloudInit", "files", "mounts", "kubectl", "kernel", "hugepages"},
                      "a machine with `image: none` runs nothing of k8slab's");
}

/// An entry that several groups have is read and hashed once.
SharedFiles read_shared_files(const Field& list) {
  SharedFiles all;
  for (const auto& entry : list.items()) {
    SharedFiles& files = entry.reading().files[to_yaml(entry.tree())];
    if (files.empty()) {
      for (auto& file : read_copied_files(entry)) {
        file.digest = sha256(file.content);
        file.content.shrink_to_fit();
        files.push_back(std::make_shared<const CopiedFile>(std::move(file)));
      }
    }
    all.insert(all.end(), files.begin(), files.end());
  }
  return all;
}

}  // namespace

Node read_node_settings(const Field& field, Role role, const Cluster& cluster) {
  Node node;
  node.role = role;
  node.host = read_host_name(field["host"], cluster);
  node.blank = !field["image"].is_map() && lower(field["image"].text()) == "none";
  node.wants_kubectl = field["kubectl"].boolean(false);
  check_keys_suit_role(field, node);
  if (role == Role::machine && !node.blank && !cluster.traits().has_ssh) {
    field["role"].fail("Talos cannot be a machine outside Kubernetes; only one with `image: none` fits this cluster");
  }
  read_hardware(field, cluster.traits(), node);
  read_sizes(field, node);
  read_group_software(field, cluster, node);
  node.kernel = read_kernel(field, node, cluster.traits());
  read_disks(field["disks"], cluster.traits(), node);
  for (const auto& [key, value] : field["labels"].entries()) check_label(value, key, node.labels[key] = value.text());
  for (const auto& taint : field["taints"].items()) node.taints.push_back(read_taint(taint));
  node.files = read_shared_files(field["files"]);
  node.folders = read_shared_folders(field["mounts"], node.disks);
  if (node.vm.numa_cells > 0 && node.memory % (node.vm.numa_cells * MiB) != 0)
    field["vm"]["numa"].fail(format_size(node.memory) + " of memory cannot be shared evenly among that many cells");
  return node;
}

}  // namespace k8slab
