#include "lifecycle/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/membership.h"
#include "core/error.h"
#include "core/http.h"
#include "lifecycle/faults.h"
#include "lifecycle/marks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

Strings differences(const Owner& mark, const StringMap& wanted) {
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  Strings found;
  for (const auto& [name, value] : wanted) {
    const std::string before = mark.fact(name);
    if (before == value) continue;
    found.push_back(before.starts_with('#') || value.starts_with('#')
                        ? name + " changed"
                        : fmt::format("{} {} -> {}", name, shown(before), shown(value)));
  }
  return found;
}

std::vector<Bytes> disk_sizes(const Owner& mark) {
  std::vector<Bytes> sizes{parse_size(mark.fact("disk")).value_or(0)};
  for (const auto& disk : split(mark.fact("disks"), ';')) {
    if (const auto size = parse_size(split(trim(disk), ' ').front())) sizes.push_back(*size);
  }
  return sizes;
}

/// Emulated, the node would run many times slower, with probes and leases that expect KVM.
void check_still_has_kvm(const Member& member) {
  const Site& site = *member.site;
  if (site.platform.kvm || site.host.accel != Accel::automatic ||
      member.owner.fact("libvirt.accel") != to_string(Accel::kvm))
    return;
  throw Error(
      fmt::format("{} was made with KVM, which no longer works on {}", member.node.name, printable_url(site.host.uri)),
      "Nothing was changed. `k8slab doctor` says how to get KVM back. To have the nodes restarted under "
      "emulation, set `libvirt: {accel: tcg}`.");
}

class Planner {
 public:
  Planner(const Cluster& cluster, Sites& sites, const Journal& journal, const Strings& rebuild)
      : cluster_(cluster),
        sites_(sites),
        members_(members_of(sites, cluster.name)),
        rebuild_(rebuild),
        formed_(journal.get("cluster", "formed") == true) {}

  Plan make() {
    for (const auto& member : members_) check_still_has_kvm(member);
    for (auto& site : sites_) plan_networks(site);
    for (const auto& node : cluster_.nodes) plan_.nodes.push_back(look_at(node));
    for (const auto& member : members_) {
      if (std::ranges::count(cluster_.nodes, member.node.domain, &Node::domain) == 0) plan_.leaving.push_back(member);
    }
    check_quorum();
    for (auto& entry : plan_.nodes) plan_node(entry);
    for (const auto& member : plan_.leaving) {
      plan_.changes.push_back(
          {"remove", member.node.name,
           member.node.in_kubernetes() ? "drain it, and delete it with its disks" : "with its disks", true});
    }
    if (!refusals_.empty()) {
      throw Error(
          "these changes cannot be made in place:\n  " + join({refusals_.begin(), refusals_.end()}, "\n  "),
          fmt::format("Undo them in the file, or start anew with `k8slab down {}` and `k8slab up`.", cluster_.name));
    }
    return std::move(plan_);
  }

 private:
  void plan_networks(const Site& site) {
    for (const auto& network : cluster_.networks) {
      const auto* info = site.network(network.libvirt_name);
      const std::string subject =
          "network " + network.libvirt_name + (sites_.size() > 1 ? " on " + site.host.name : "");
      if (info == nullptr) {
        plan_.changes.push_back({"add", subject, to_string(network.mode) + ", " + network.cidr.str()});
        continue;
      }
      if (!info->active) plan_.changes.push_back({"start", subject});
      if (network.mode == NetworkMode::existing || !belongs_to(info->owner, cluster_.name)) continue;
      for (const auto& difference : differences(*info->owner, network_mark(cluster_, network, "", "").facts)) {
        refusals_.insert(fmt::format("{}: {}: a network is fixed once it is made", subject, difference));
      }
    }
  }

  NodePlan look_at(const Node& node) {
    NodePlan entry{node, &site_of(sites_, node)};
    for (const auto& member : members_) {
      if (member.node.domain != node.domain) continue;
      entry.mark = member.owner;
      entry.power = member.power;
      if (member.site != entry.site)
        refusals_.insert(fmt::format("{}: it is on the host {}, and cannot move", node.name, member.node.host));
    }
    entry.fresh = !has_disk(entry) || is_to_be_rebuilt(node);
    return entry;
  }

  bool is_to_be_rebuilt(const Node& node) const {
    return std::ranges::any_of(
        rebuild_, [&](const auto& name) { return name == node.name || cluster_.name + "-" + name == node.domain; });
  }

  bool has_disk(const NodePlan& entry) const {
    const std::string root = NodeVolumes(cluster_, entry.node).root;
    const Pool& pool = *entry.site->pool;
    // A stopped pool lists no volumes; that is no reason to give a node up.
    if (pool.exists() && !pool.is_active()) return entry.mark.has_value();
    return pool.has_whole(root) && entry.site->volumes_of(cluster_.name).contains(root);
  }

  void check_quorum() {
    const auto is_survivor = [](const NodePlan& entry) { return entry.node.is_control_plane() && !entry.fresh; };
    const auto is_voter = [](const Member& member) { return member.node.is_control_plane(); };
    const auto staying = std::ranges::count_if(plan_.nodes, is_survivor);
    const auto leaving = std::ranges::count_if(plan_.leaving, is_voter);
    const auto before = std::ranges::count_if(members_, is_voter);
    plan_.from_scratch = staying == 0;
    if (staying == 0 && leaving > 0) refusals_.insert("nodes: none of the present control planes would remain");
    if (formed_ && staying > 0 && staying + leaving <= before / 2) {
      refusals_.insert(fmt::format("nodes: {} of {} control planes keep their disks, which is no quorum for etcd",
                                   staying + leaving, before));
    }
    for (auto& entry : plan_.nodes) {
      if (plan_.from_scratch && entry.node.in_kubernetes()) entry.fresh = true;
    }
  }

  void refuse_differences(const NodePlan& entry, const StringMap& wanted, const std::string& subject,
                          const std::string& reason) {
    for (const auto& difference : differences(*entry.mark, wanted))
      refusals_.insert(fmt::format("{}: {}: {}", subject, difference, reason));
  }

  void plan_node(NodePlan& entry) {
    const Node& node = entry.node;
    const std::string summary = fmt::format("{}, {} CPU{}, {}, {}", to_string(node.role), node.cpus,
                                            node.cpus == 1 ? "" : "s", format_size(node.memory), node.address().str());
    if (!entry.mark) {
      plan_.changes.push_back(entry.fresh ? Change{"add", node.name, summary, has_disk(entry)}
                                          : Change{"rebuild", node.name, "its domain is gone; its disks stay"});
      return;
    }
    refuse_differences(entry, cluster_facts(cluster_, entry.site->pool->name()), "cluster",
                       "this is fixed when the cluster is made, as is the single endpoint of one made without a VIP");
    refuse_differences(entry, identity_facts(node), node.name,
                       "a node keeps its role and interfaces; add one with another name instead");
    plan_disks(entry);
    if (entry.fresh) {
      const char* reason = !has_disk(entry)         ? "its disk is missing"
                           : is_to_be_rebuilt(node) ? "as asked"
                                                    : "the control plane starts anew";
      plan_.changes.push_back({"rebuild", node.name, reason, has_disk(entry)});
      return;
    }
    refuse_differences(
        entry, first_boot_facts(cluster_, node), node.name,
        fmt::format("this applies at first boot only; `k8slab up --rebuild {}` makes the node anew", node.name));
    plan_upgrade(entry);
    const Strings hardware = differences(*entry.mark, hardware_facts(cluster_, node, entry.site->platform));
    entry.new_hardware = !hardware.empty();
    if (entry.new_hardware)
      plan_.changes.push_back({entry.power == Power::off ? "change" : "restart", node.name, join(hardware, ", ")});
    if (entry.site->domain(node.domain)->autostart != cluster_.autostart)
      plan_.changes.push_back({"change", node.name, "autostart"});
    if (const Strings faults = faults_of(*entry.mark, entry.power); !faults.empty())
      plan_.changes.push_back({"heal", node.name, join(faults, ", ")});
    if (entry.power != Power::running) plan_.changes.push_back({"start", node.name});
  }

  void plan_disks(NodePlan& entry) {
    const Node& node = entry.node;
    const NodeVolumes volumes(cluster_, node);
    const auto before = disk_sizes(*entry.mark);
    for (std::size_t index = entry.fresh ? 1 : 0; index < before.size(); ++index) {
      const std::string subject = fmt::format("{}: /dev/vd{}", node.name, static_cast<char>('a' + index));
      if (index > node.disks.size()) {
        plan_.changes.push_back({"remove", subject, format_size(before[index]), true});
      } else if (const Bytes size = index == 0 ? node.disk : node.disks[index - 1].size; size < before[index]) {
        refusals_.insert(
            fmt::format("{}: {} -> {}: a disk cannot shrink", subject, format_size(before[index]), format_size(size)));
      }
    }
    for (const auto& volume : volumes.all()) {
      const Pool& pool = *entry.site->pool;
      if (entry.fresh || !pool.is_active() || !entry.mark->volumes.contains(volume) || pool.has_whole(volume)) continue;
      plan_.changes.push_back({"add", "volume " + volume, "it is missing"});
    }
  }

  void plan_upgrade(NodePlan& entry) {
    const Version wanted = cluster_.kubernetes.version;
    const Version running = Version::parse(entry.mark->fact("kubernetes.version")).value_or(wanted);
    if (!entry.node.in_kubernetes() || running == wanted) return;
    const std::string change = fmt::format("{} -> {}", running.str(), wanted.str());
    const auto refuse = [&](const std::string& reason) {
      refusals_.insert(fmt::format("cluster: kubernetes.version {}: {}", change, reason));
    };
    if (cluster_.distro == Distro::talos) refuse("on Talos, use `talosctl upgrade-k8s` and leave the file as it was");
    if (wanted < running) refuse("Kubernetes cannot be downgraded");
    if (wanted.minor > running.minor + 1)
      refuse(fmt::format("upgrade one minor at a time, to 1.{} first", running.minor + 1));
    entry.upgrade = true;
    plan_.changes.push_back({"upgrade", entry.node.name, "Kubernetes " + change});
  }

  const Cluster& cluster_;
  Sites& sites_;
  std::vector<Member> members_;
  const Strings& rebuild_;
  bool formed_;
  Plan plan_;
  std::set<std::string> refusals_;
};

}  // namespace

bool Plan::has_fresh_nodes() const {
  return std::ranges::any_of(nodes, &NodePlan::fresh);
}

bool Plan::has_upgrades() const {
  return std::ranges::any_of(nodes, &NodePlan::upgrade);
}

Json live_settings(const Cluster& cluster) {
  Json settings;
  for (const auto& node : cluster.nodes) {
    settings["labels of " + node.name] = node.labels;
    settings["taints of " + node.name] = to_objects(taints_of(cluster, node));
  }
  for (const auto& network : cluster.networks) {
    Json& rules = settings["allow rules of " + network.name];
    for (const auto& rule : network.allow.value_or(std::vector<AllowRule>())) {
      rules.push_back({rule.protocol, rule.first_port, rule.last_port, rule.from ? rule.from->str() : ""});
    }
  }
  return settings;
}

Plan make_plan(const Cluster& cluster, Sites& sites, const Journal& journal, const Strings& rebuild) {
  Strings names;
  for (const auto& node : cluster.nodes) names.push_back(node.name);
  for (const auto& name : rebuild) {
    if (std::ranges::count(names, name) + std::ranges::count(cluster.nodes, cluster.name + "-" + name, &Node::domain) ==
        0) {
      throw UsageError(fmt::format("--rebuild: there is no node {}; {}", name, suggest(name, names)));
    }
  }
  Plan plan = Planner(cluster, sites, journal, rebuild).make();
  const Json noted = journal.get("cluster", "settings");
  if (plan.changes.empty() && noted.is_null())
    plan.changes.push_back({"finish", "the last `up`", "it did not run to its end"});
  plan.is_settled = plan.changes.empty();
  const Json wanted = live_settings(cluster);
  for (const auto& [subject, value] : wanted.items()) {
    if (!plan.from_scratch && noted.contains(subject) && noted[subject] != value)
      plan.changes.push_back({"change", subject});
  }
  return plan;
}

}  // namespace k8slab
