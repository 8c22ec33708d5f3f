#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cluster/catalogue.h"
#include "cluster/group.h"
#include "cluster/sections.h"

namespace k8slab {
namespace {

constexpr int most_nodes = 250;

Role read_role(const Field& field) {
  const auto name = field.choice({"control-plane", "worker", "machine"}, "worker");
  return name == "control-plane" ? Role::control_plane : name == "machine" ? Role::machine : Role::worker;
}

/// Unnamed groups of one role share a template, so later ones are told apart by their position among them.
std::string default_name_template(Role role, const std::vector<Group>& earlier) {
  const auto twins =
      std::ranges::count_if(earlier, [&](const Group& other) { return other.role == role && !other.field["name"]; });
  return fmt::format("{{cluster}}-{}{}-{{index}}", role == Role::control_plane ? "cp" : to_string(role),
                     twins > 0 ? std::to_string(twins + 1) : "");
}

Group read_group(const Field& field, Role role, const std::vector<Group>& earlier, const Cluster& cluster) {
  field.allow_keys({"role",   "name",       "count",  "host",    "cpus",   "memory",    "disk",
                    "disks",  "interfaces", "labels", "taints",  "vm",     "cloudInit", "files",
                    "mounts", "talos",      "image",  "kubectl", "kernel", "hugepages", "kubernetes"});
  field["talos"].allow_keys({"patches"});
  refuse_keys_of_other_distro(field, cluster.distro);

  Group group{field, role,
              std::vector(field["count"].integer(1, 0, most_nodes), read_node_settings(field, role, cluster))};
  std::string pattern = lower(field["name"].text(default_name_template(role, earlier)));
  if (group.nodes.size() > 1 && !contains(pattern, "{index}")) {
    field["name"].fail("several nodes need {index} in their name, as in \"" + pattern + "-{index}\"");
    pattern += "-{index}";
  }
  pattern = replace_all(replace_all(pattern, "{cluster}", cluster.name), "{role}", to_string(role));
  for (std::size_t index = 0; index < group.nodes.size(); ++index) {
    auto& node = group.nodes[index];
    node.name = replace_all(pattern, "{index}", std::to_string(index));
    node.domain = node.name.starts_with(cluster.name + "-") ? node.name : cluster.name + "-" + node.name;
  }
  if (!group.nodes.empty() && !is_dns_label(group.nodes.back().name)) {
    field["name"].fail(
        fmt::format("\"{}\" is not a host name: at most 63 letters, digits and inner hyphens. A template "
                    "may use {{cluster}}, {{role}} and {{index}}",
                    group.nodes.back().name));
  }
  return group;
}

std::vector<Group> read_groups(const Field& nodes, const Cluster& cluster) {
  std::vector<Group> groups;
  if (!nodes) {
    for (const Role role : {Role::control_plane, Role::worker})
      groups.push_back(read_group(nodes, role, groups, cluster));
  }
  std::set<std::string> domains;
  for (const auto& field : nodes.items()) {
    groups.push_back(read_group(field, read_role(field.required("role")), groups, cluster));
    for (const auto& node : groups.back().nodes) {
      if (!domains.insert(node.domain).second) field["name"].fail(fmt::format("a second node named {}", node.name));
    }
    if (domains.size() > most_nodes || groups.size() > 32) {
      nodes.fail(fmt::format("more than the limit of {} nodes in 32 groups", most_nodes));
      break;
    }
  }
  return groups;
}

void check_counts(const Field& root, const Cluster& cluster) {
  const auto control_planes = std::ranges::count(cluster.nodes, Role::control_plane, &Node::role);
  if (control_planes == 0) root["nodes"].fail("there is no node with `role: control-plane`");
  if (control_planes > 0 && control_planes % 2 == 0) {
    root["nodes"].warn(
        fmt::format("etcd needs {} of {} control planes for a quorum, so the cluster survives the loss of {}: no more "
                    "than with {}. Use {} or {}",
                    control_planes / 2 + 1, control_planes, control_planes / 2 - 1, control_planes - 1,
                    control_planes - 1, control_planes + 1));
  }
  const auto members = std::ranges::count_if(cluster.nodes, &Node::in_kubernetes);
  for (const Cidr& pods : cluster.kubernetes.pod_subnets) {
    const int share = pods.base.v6 ? 64 : 24;
    if (pods.prefix > share || pods.prefix < share - 16 || members <= 1 << (share - pods.prefix)) continue;
    root["kubernetes"]["podSubnet"].fail(
        fmt::format("{} is too small: it has room for {}, and each of the {} nodes takes a /{}", pods.str(),
                    counted(1 << (share - pods.prefix), "node"), members, share));
  }
}

}  // namespace

void read_nodes(const Field& root, const HostFacts& facts, Cluster& cluster) {
  auto groups = read_groups(root["nodes"], cluster);
  assign_interfaces(root, facts, groups, cluster);
  check_shared_devices(groups);
  const auto shared = read_customisations(root, cluster.distro);
  for (auto& group : groups) {
    for (auto& node : group.nodes) {
      if (node.kubelet) cluster.versions.emplace(kubelet_name(node.kubelet->minor_str()), node.kubelet->str());
      if (cluster.distro == Distro::talos && node.kernel.has_settings())
        node.customisations.push_back(talos_patch_for(std::exchange(node.kernel, {})));
    }
    add_customisations(shared, group, cluster);
    add_customisations(read_customisations(group.field, cluster.distro), group, cluster);
    std::ranges::move(group.nodes, std::back_inserter(cluster.nodes));
  }
  std::ranges::stable_sort(cluster.nodes, {}, &Node::role);
  check_counts(root, cluster);
}

}  // namespace k8slab
