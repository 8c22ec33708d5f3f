#include "plan/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "bootstrap/notes.h"
#include "core/error.h"
#include "core/http.h"
#include "core/yaml.h"
#include "plan/plugging.h"
#include "records/records.h"
#include "records/settings.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Emulated, the node would run many times slower, with probes and leases that expect KVM.
void check_still_has_kvm(const ObservedHost& host, const Mark& mark) {
  if (host.platform.kvm || host.settings.accel != Accel::automatic || node_record(mark).accel != Accel::kvm) return;
  throw Error(fmt::format("{} was made with KVM, which no longer works on {}", guest_of(mark).name,
                          printable_url(host.settings.uri)),
              "`k8slab doctor` says how to get KVM back. To have the nodes restarted under "
              "emulation, set `libvirt: {accel: tcg}`.");
}

/// A base volume can be uploaded again, but no bake gives the same bytes twice.
std::string lost_baked_volume(const ObservedHost& host, const std::string& domain) {
  const auto lost = host.lost_backing.find(root_volume(domain));
  return lost == host.lost_backing.end() || is_base_volume(lost->second) ? "" : lost->second;
}

/// With its domain, a node has lost all record of its disks but their slots.
Disks disks_left_by(const Node& node, const ObservedHost& host) {
  // Each of 16 disks may have been replaced by one in another slot.
  constexpr int slots = 32;
  Disks disks;
  for (int slot = 0; slot < slots; ++slot) {
    if (host.volumes.contains(extra_volume(node.domain, slot))) disks.push_back({.slot = slot});
  }
  return disks;
}

std::set<std::string> domains_to_rebuild(const Cluster& cluster, const std::string& owner, const Strings& rebuild) {
  std::set<std::string> domains;
  for (const auto& name : rebuild) {
    const auto node =
        std::ranges::find_if(cluster.nodes, [&](const Node& it) { return is_name_of(name, it, it.domain, owner); });
    if (node == cluster.nodes.end()) {
      Strings names;
      for (const auto& it : cluster.nodes) names.push_back(it.name);
      throw UsageError(fmt::format("--rebuild: there is no node {}; {}", name, suggest(name, names)));
    }
    domains.insert(node->domain);
  }
  return domains;
}

class Comparer {
 public:
  Comparer(Cluster& cluster, const Observed& observed, const Strings& rebuild)
      : cluster_(cluster), observed_(observed), rebuild_(domains_to_rebuild(cluster, observed.cluster, rebuild)) {}

  Comparison compare() {
    for (const auto& host : observed_.hosts) {
      compare_networks(host);
      find_leavers(host);
    }
    std::ranges::sort(result_.leavers, is_listed_before, &Leaver::guest);
    for (const auto& node : cluster_.nodes) result_.nodes.push_back(find(node));
    check_quorum();
    for (std::size_t index = 0; index < cluster_.nodes.size(); ++index) {
      compare_disks(cluster_.nodes[index], result_.nodes[index]);
      if (result_.nodes[index].domain != nullptr) compare_settings(result_.nodes[index]);
    }
    refuse_blind_upgrades();
    if (refusals_.empty()) return std::move(result_);
    throw Error(
        "these changes cannot be made in place:\n  " + join({refusals_.begin(), refusals_.end()}, "\n  "),
        fmt::format("Undo them in the file, or start anew with `k8slab down {}` and `k8slab up`.", cluster_.name));
  }

 private:
  bool is_formed() const { return notes::say_formed(observed_.journal); }

  void refuse_differences(const Mark& mark, const StringMap& wanted, const std::string& subject,
                          const std::string& reason) {
    for (const auto& difference : differences(mark, wanted))
      refusals_.insert(fmt::format("{}: {}: {}", subject, difference, reason));
  }

  /// Only its mark tells which release a node's disk has, and a new mark would claim the file's.
  void refuse_blind_upgrades() {
    if (std::ranges::none_of(result_.nodes, &NodeComparison::needs_upgrade)) return;
    for (const auto& entry : result_.nodes) {
      if (entry.domain == nullptr && !entry.is_fresh && entry.node->in_kubernetes())
        refusals_.insert(entry.node->name +
                         ": its domain is gone; let `k8slab up` mend that before you raise the version");
    }
  }

  void compare_networks(const ObservedHost& host) {
    for (const auto& network : cluster_.networks) {
      const auto* info = find_network(host, network);
      if (info == nullptr || network.mode == NetworkMode::existing || !belongs_to(info->mark, observed_.cluster))
        continue;
      refuse_differences(
          *info->mark, network_settings(network),
          "network " + network.libvirt_name + (observed_.hosts.size() > 1 ? " on " + host.settings.name : ""),
          "a network is fixed once it is made");
    }
  }

  void find_leavers(const ObservedHost& host) {
    for (const auto& domain : host.domains) {
      check_still_has_kvm(host, *domain.mark);
      if (std::ranges::count(cluster_.nodes, domain.name, &Node::domain) > 0) continue;
      const Guest guest = guest_of(*domain.mark);
      result_.leavers.push_back({guest, &domain,
                                 host.has_root_disk(domain.name) && lost_baked_volume(host, domain.name).empty(),
                                 guest.is_control_plane() && !domain.mark->is_outside_etcd});
    }
  }

  NodeComparison find(const Node& node) {
    NodeComparison entry{&node};
    for (const auto& host : observed_.hosts) {
      if (host.settings.name == node.host) entry.host = &host;
      const auto domain = std::ranges::find(host.domains, node.domain, &DomainInfo::name);
      if (domain == host.domains.end()) continue;
      entry.domain = &*domain;
      if (host.settings.name != node.host)
        refusals_.insert(fmt::format("{}: it is on the host {}, and cannot move", node.name, host.settings.name));
    }
    entry.has_disk = entry.host->has_root_disk(node.domain, entry.domain != nullptr);
    const std::string lost = lost_baked_volume(*entry.host, node.domain);
    entry.reason = !entry.has_disk                  ? "its disk is missing"
                   : rebuild_.contains(node.domain) ? "as asked"
                   : !lost.empty()                  ? "its disk is backed by " + lost + ", which is missing or damaged"
                                                    : "";
    entry.is_fresh = !entry.reason.empty();
    entry.is_outside_etcd =
        node.is_control_plane() && (entry.domain != nullptr ? entry.domain->mark->is_outside_etcd : !entry.has_disk);
    return entry;
  }

  void check_quorum() {
    int voters = 0;
    int staying = 0;
    int leaving = 0;
    for (const auto& entry : result_.nodes) {
      if (!entry.node->is_control_plane() || entry.is_outside_etcd) continue;
      ++voters;
      staying += entry.is_fresh ? 0 : 1;
    }
    for (const auto& leaver : result_.leavers) {
      voters += leaver.may_vote ? 1 : 0;
      leaving += leaver.may_vote && leaver.has_disk ? 1 : 0;
    }
    if (staying == 0 && leaving > 0) refusals_.insert("nodes: none of the present control planes would remain");
    if (is_formed() && staying > 0 && staying + leaving <= voters / 2) {
      refusals_.insert(fmt::format("nodes: {} of {} control planes keep their disks, which is no quorum for etcd",
                                   staying + leaving, voters));
    }
    result_.is_from_scratch = staying == 0;
    for (auto& entry : result_.nodes) {
      if (!result_.is_from_scratch || !entry.node->in_kubernetes()) continue;
      entry.is_outside_etcd = false;
      if (!std::exchange(entry.is_fresh, true)) entry.reason = "the control plane starts anew";
    }
  }

  void refuse_shrinking(const Node& node, const std::string& device, Bytes before, Bytes wanted) {
    if (wanted >= before) return;
    refusals_.insert(fmt::format("{}: /dev/{}: {} -> {}: a disk cannot shrink", node.name, device, format_size(before),
                                 format_size(wanted)));
  }

  void refuse_formatting(const Node& node, const std::string& device, const std::string& before,
                         const std::string& wanted) {
    if (before.empty() || wanted.empty() || before == wanted) return;
    refusals_.insert(
        fmt::format("{}: /dev/{}: {} -> {}: a disk keeps its file system; add one with another name instead", node.name,
                    device, before, wanted));
  }

  void compare_disks(Node& node, NodeComparison& entry) {
    const Disks& before = entry.disks_before =
        entry.domain != nullptr ? node_record(*entry.domain->mark).disks : disks_left_by(node, *entry.host);
    if (entry.domain == nullptr && (before.empty() || std::cmp_less(before.back().slot, node.disks.size()))) return;
    const auto matched = match_disks(before, node.disks);
    if (!matched) {
      refusals_.insert(
          node.name +
          ": disks: it is not clear which of them is to go; put the list back, give each disk a `name`, run "
          "`k8slab up`, and then remove the one that you mean");
      return;
    }
    node.disks = *matched;
    if (!entry.is_fresh && entry.domain != nullptr)
      refuse_shrinking(node, "vda", node_record(*entry.domain->mark).disk, node.disk);
    for (std::size_t place = 0; place < node.disks.size(); ++place) {
      const auto old = std::ranges::find(before, node.disks[place].slot, &ExtraDisk::slot);
      if (old == before.end()) continue;
      const std::string device = device_name(node.disks, place);
      refuse_shrinking(node, device, old->size, node.disks[place].size);
      if (old->sector_size != node.disks[place].sector_size && entry.domain != nullptr) {
        refusals_.insert(fmt::format("{}: /dev/{}: a disk keeps its sectorSize; add one with another name instead",
                                     node.name, device));
      }
      refuse_formatting(node, device, old->file_system(), node.disks[place].file_system());
      if (cluster_.traits().has_machine_config && !entry.is_fresh && !old->mount.empty() &&
          (device_name(before, old - before.begin()) != device ||
           (!old->bus.empty() && old->serial() != node.disks[place].serial()))) {
        refusals_.insert(fmt::format(
            "{}: disks: {} finds the disk for {} by its place in the list, which must stay, as must its bus and serial",
            node.name, cluster_.traits().title, old->mount));
      }
    }
  }

  /// A clone is in its snapshot's pool, which an import may have chosen. Its file may name that or the original's.
  std::string pool_for(const NodeComparison& entry, const NodeRecord& record) const {
    if (!entry.domain->mark->clone) return entry.host->pool;
    const std::string& named = cluster_.hosts.front().pool;
    return named == default_host("").pool || named == entry.host->pool ? record.pool : named;
  }

  /// A clone runs as its snapshot did, unless its file insists on the other way.
  Accel accel_for(const NodeComparison& entry, const NodeRecord& record) const {
    if (!entry.domain->mark->clone) return entry.host->platform.accel();
    const Accel named = cluster_.hosts.front().accel;
    return named == Accel::automatic ? record.accel : named;
  }

  void compare_settings(NodeComparison& entry) {
    const Node& node = *entry.node;
    const Mark& mark = *entry.domain->mark;
    const NodeRecord record = node_record(mark);
    refuse_differences(mark, cluster_settings(cluster_, pool_for(entry, record)), "cluster",
                       "this is fixed when the cluster is made, as is the single endpoint of one made without a VIP");
    refuse_differences(mark, identity_settings(without_new_interfaces(cluster_, node, mark)), node.name,
                       "a node keeps its role and interfaces; add one with another name instead");
    for (const auto& disk : node.shared_disks) {
      const auto old = std::ranges::find(record.shared_disks, disk.name, &ExtraDisk::name);
      if (old != record.shared_disks.end() && old->size != disk.size)
        refusals_.insert(
            fmt::format("disks: {}: a shared disk keeps its size; add one with another name instead", disk.name));
    }
    if (entry.is_fresh) return;
    StringMap fixed = first_boot_settings(cluster_, node);
    bool can_upgrade_image = false;
    // Before that, a node may never have opened its API, as it does not with an invalid configuration.
    if (is_formed()) {
      entry.machine_config = differences(mark, machine_config_settings(cluster_, node));
      if (const auto talos = record.releases.talos; talos && !cluster_.image.installer.empty()) {
        entry.image_upgrade_from = upgrade_between(*talos, cluster_.talos_version, "talos.version", "Talos");
        can_upgrade_image = true;
      }
    } else {
      fixed.merge(machine_config_settings(cluster_, node));
    }
    if (!can_upgrade_image) fixed.merge(image_settings(node));
    refuse_differences(
        mark, fixed, node.name,
        mark.clone
            ? "this applies at first boot only"
            : fmt::format("this applies at first boot only; `k8slab up --rebuild {}` makes the node anew", node.name));
    compare_hardware(entry, record);
    if (const auto running = record.releases.kubernetes; running && node.in_kubernetes()) {
      entry.upgrade_from = upgrade_between(*running, cluster_.kubernetes.version, "kubernetes.version", "Kubernetes");
      if (record.kubelet != node.kubelet) entry.upgrade_from = running;
    }
  }

  void compare_hardware(NodeComparison& entry, const NodeRecord& record) const {
    const Node& node = *entry.node;
    const Mark& mark = *entry.domain->mark;
    const Accel accel = accel_for(entry, record);
    entry.hardware = differences(mark, hardware_settings(cluster_, node, accel));
    const std::size_t interfaces = record.guest.interfaces.size();
    for (const auto& interface : node.interfaces | std::views::drop(interfaces))
      entry.hardware.push_back("an interface on " + interface.network);
    const auto is_lost = [&](const std::string& pin) { return !entry.host->volumes.contains(pin); };
    const bool has_lost_its_kernel = record.boots_directly && !entry.host->is_pool_stopped &&
                                     std::ranges::any_of(boot_pins_of(node.domain), is_lost);
    if (has_lost_its_kernel) entry.hardware.emplace_back("its kernel's volumes are missing");
    const bool changes = !entry.hardware.empty();
    entry.is_plugged =
        changes && is_formed() && !has_lost_its_kernel && can_be_plugged(cluster_, node, *entry.domain, accel);
    entry.loses_power = changes && !entry.is_plugged && mark.is_kernel_untried && entry.domain->power != Power::off;
    entry.takes_devices =
        entry.is_plugged || mark.has_unused_devices || (!node.blank && interfaces < node.interfaces.size());
  }

  /// The running release, unless it is the one that is wanted.
  std::optional<Version> upgrade_between(Version running, Version wanted, const char* key, const std::string& title) {
    if (running == wanted) return std::nullopt;
    const auto refuse = [&](const std::string& reason) {
      refusals_.insert(fmt::format("cluster: {} {} -> {}: {}", key, running.str(), wanted.str(), reason));
    };
    if (wanted < running) refuse(title + " cannot be downgraded");
    if (wanted.minor > running.minor + 1)
      refuse(fmt::format("upgrade one minor at a time, to 1.{} first", running.minor + 1));
    return running;
  }

  Cluster& cluster_;
  const Observed& observed_;
  std::set<std::string> rebuild_;
  Comparison result_;
  std::set<std::string> refusals_;
};

}  // namespace

Comparison compare(Cluster& cluster, const Observed& observed, const Strings& rebuild) {
  return Comparer(cluster, observed, rebuild).compare();
}

const NetworkInfo* find_network(const ObservedHost& host, const Network& network) {
  const auto found = std::ranges::find(host.networks, network.libvirt_name, &NetworkInfo::name);
  return found == host.networks.end() ? nullptr : &*found;
}

}  // namespace k8slab
