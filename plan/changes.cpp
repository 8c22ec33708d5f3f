#include "plan/changes.h"

#include <fmt/format.h>

namespace k8slab {
namespace {

struct Describer {
  const std::optional<Cluster>& cluster;
  Changes& changes;

  void add(Change change) const { changes.push_back(std::move(change)); }

  /// These only wait, keep records, or do a part of what another step announces.
  void operator()(
      const OneOf<step::GiveDisks, step::SetLifetime, step::AwaitReady, step::AnnounceRegistry, step::SaveKeys,
                  step::ForgetWork, step::MakeDisks, step::NoteVoters, step::AwaitLeases, step::Prepare,
                  step::SetUpKernels, step::Join, step::ConnectPods, step::SendRelease, step::NoteConfigured,
                  step::Drain, step::ShutDown, step::CutPower, step::Undrain, step::LeaveEtcd> auto& /*step*/) const {}

  void operator()(const step::RemoveClone& it) const {
    if (!it.other_source.empty()) add({"remove", it.name, "it is a clone of " + it.other_source, true});
    for (const auto& name : it.snapshots) add({"remove", "the snapshot " + it.name + "/" + name, "", true});
  }

  void operator()(const step::StartNetworks& it) const {
    for (const auto& network : it.stopped) add({"start", "network " + network});
  }

  void operator()(const step::Discard& it) const {
    for (const auto& node : it.lost) add({"remove", node, "the snapshot lacks it", true});
  }

  void operator()(const step::DefineSaved& it) const {
    add({it.is_new_clone ? "clone" : "restore", it.is_from_cache ? cache_title : "snapshot " + it.snapshot,
         it.replaces_disks ? "in place of the present state" : ""});
  }

  void operator()(const step::GiveMemory& it) const {
    for (const auto& [node, obstacle] : it.obstacles)
      add({"restart", node, "its memory cannot be resumed: " + obstacle});
  }

  void operator()(const step::Wake& it) const {
    for (const auto& node : it.overdue) add({"heal", node, "its clock is behind"});
  }

  void operator()(const step::Heal& it) const {
    if (!it.faults.empty()) add({"heal", it.node, join(it.faults, ", ")});
  }

  void operator()(const step::DefineNetwork& it) const {
    const Network& network = cluster->network(it.network);
    const std::string subject = "network " + network.libvirt_name + (cluster->hosts.size() > 1 ? " on " + it.host : "");
    if (it.is_new) add({"add", subject, to_string(network.mode) + ", " + network.cidr.str()});
    if (it.is_stopped) add({"start", subject});
  }

  void operator()(const step::Tidy& it) const {
    for (const auto& network : it.networks) add({"remove", "network " + network});
  }

  void operator()(const step::DefineNode& it) const {
    if (!it.reason.empty()) return add({"rebuild", it.node, it.reason, it.has_disk});
    const Node& node = cluster->node(it.node);
    Strings disks{format_size(node.disk)};
    for (const auto& disk : node.disks) disks.push_back(format_size(disk.size));
    add({"add", it.node,
         fmt::format("{}, {}, {}, {}, disk {}", to_string(node.role), counted(node.cpus, "CPU"),
                     format_size(node.memory), node.address().str(), join(disks, " + "))});
  }

  void operator()(const step::SetAutostart& it) const {
    if (!it.is_new) add({"change", it.node, "autostart"});
  }

  void operator()(const step::NameDisks& it) const { add({"change", it.node, "the names of its disks"}); }

  void operator()(const step::AdmitNodes& it) const {
    for (const auto& network : it.changed) add({"change", "allow rules of " + network});
  }

  void operator()(const step::DeleteDisk& it) const { add({"remove", it.subject, it.detail, true}); }

  void operator()(const step::UploadPayload& it) const {
    if (it.is_missing) add_volume(it.volume);
  }

  void operator()(const step::UploadBase& it) const { add_volume(it.volume); }
  void operator()(const step::ReplaceVolume& it) const { add_volume(it.volume); }
  void add_volume(const std::string& volume) const { add({"add", "volume " + volume, "it is missing or damaged"}); }

  void operator()(const step::Refit& it) const {
    if (it.differences.empty()) return add({"rebuild", it.node, "its domain is gone; its disks stay"});
    add({it.when == step::Refit::When::restarting ? "restart" : "change", it.node, join(it.differences, ", ")});
  }

  void operator()(const step::OpenPorts& it) const {
    Strings places;
    for (const auto& port : it.ports.value_or(std::vector<Port>()))
      places.push_back(port.local.port == 0 ? "a free one" : port.local.str());
    if (it.has_changed || it.is_closed) add({places.empty() ? "remove" : "open", "ports", join(places, ", ")});
  }

  void operator()(const step::Configure& it) const {
    if (it.is_change)
      add({"apply", "node settings", "mirrors, logins, authorities, the proxy and the runtime's patches"});
  }

  void operator()(const step::InstallBuilds& it) const {
    if (it.is_change) add({"apply", "own builds", "the programs that have changed, on " + join(it.nodes, ", ")});
  }

  void operator()(const step::TakeDevices& it) const {
    if (it.is_overdue) add({"change", it.node, "it has yet to use its new devices"});
  }

  void operator()(const step::Boot& it) const {
    for (const auto& node : it.stopped) add({"start", node});
  }

  void operator()(const step::Register& it) const {
    for (const auto& setting : it.changed) add({"change", setting});
  }

  void operator()(const step::Upgrade& it) const {
    const Version release = cluster->kubernetes.version;
    const auto& kubelet = cluster->node(it.node).kubelet;
    Strings parts;
    if (it.from != release) parts.push_back(fmt::format("Kubernetes {} -> {}", it.from.str(), release.str()));
    if (kubelet || parts.empty()) parts.push_back("the kubelet of " + kubelet.value_or(release).str());
    add({"upgrade", it.node, join(parts, ", ")});
  }

  void operator()(const step::UpgradeImage& it) const {
    add({"upgrade", it.node, fmt::format("Talos {} -> {}", it.from.str(), cluster->talos_version.str())});
  }

  void operator()(const step::Reconfigure& it) const {
    add({it.reboots.value_or(false) && !it.is_before_restart ? "restart" : "change", it.node,
         join(it.differences, ", ") +
             (it.reboots.has_value() || it.is_before_restart ? "" : "; it may ask for a restart")});
  }

  void operator()(const step::RemoveNode& it) const {
    add({"remove", it.guest.name,
         it.guest.in_kubernetes() ? "drain it, and delete it with its disks" : "with its disks", true});
  }

  void operator()(const step::ApplyManifest& it) const {
    const Addon& addon = it.work.addon;
    const auto* chart = addon.as<Chart>();
    add({"apply", it.work.key, it.work.is_cni ? addon.name : chart != nullptr ? chart->version : ""});
  }
  void operator()(const step::RemoveManifest& it) const { add({"remove", it.key, "every object that it made", true}); }
  void operator()(const step::RunPlaybook& it) const { add({"run", it.work.key}); }

  void operator()(const step::FillCache& /*step*/) const { add({"save", cache_title, "for the next `up`"}); }

  void operator()(const step::Finish& it) const {
    if (it.is_overdue) add({"finish", "the last `up`", "it did not run to its end"});
  }
};

Changes changes_in(std::initializer_list<const Steps*> stages, const Plan& plan) {
  Changes changes;
  for (const Steps* stage : stages) {
    for (const auto& step : *stage) step.visit(Describer{plan.cluster, changes});
  }
  return changes;
}

}  // namespace

Changes changes_of(const PlanStep& step, const Plan& plan) {
  Changes changes;
  step.visit(Describer{plan.cluster, changes});
  return changes;
}

Changes changes_of_the_file(const Plan& plan) {
  return changes_in({&plan.definitions, &plan.volumes, &plan.rollout}, plan);
}

Changes changes_of(const Plan& plan) {
  Changes changes = changes_in({&plan.replacement, &plan.revival}, plan);
  for (Change change : changes_of_the_file(plan)) {
    if (plan.spares_questions_of_the_file) change.destroys_data = false;
    changes.push_back(std::move(change));
  }
  return changes;
}

Strings losses_in(const Plan& plan) {
  Strings losses;
  for (const auto& change : changes_of(plan)) {
    if (change.destroys_data) losses.push_back(change.str());
  }
  return losses;
}

}  // namespace k8slab
