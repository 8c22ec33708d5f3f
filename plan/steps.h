#pragma once

#include <variant>

#include "nodes/ready.h"
#include "plan/goal.h"

namespace k8slab {

/// All that a plan can do. A step names nodes, hosts and networks as the cluster file does, and is safe to repeat.
namespace step {

// Steps that need no cluster file.

/// Removes the clone that has the new one's name, with its snapshots.
struct RemoveClone {
  std::string name;
  /// What it came from, unless that is what the new one comes from.
  std::string other_source;
  Strings snapshots;
};

/// Starts the cluster's pools and networks.
struct StartNetworks {
  Strings stopped;
};

/// Gives the present state up: powers the nodes off, deletes their disks, and removes those that the snapshot lacks.
/// All go before any comes back, so that a run that is cut short leaves no mix of two times.
struct Discard {
  Strings outsiders;
  /// Those of them that still have a disk.
  Strings lost;
};

/// Gives libvirt the plan's blueprint, and the cluster's folder the snapshot's notes and, for a new clone, its keys.
struct DefineSaved {
  /// As the user has named it.
  std::string snapshot;
  bool is_new_clone = false;
  /// The step before has taken disks away, which the user has asked for by naming the snapshot.
  bool replaces_disks = false;
  bool is_from_cache = false;
};

/// Gives the blueprint's machines new disks on the snapshot's layers.
struct GiveDisks {
  /// A payload that is to be made empty. Its nodes need no more of it, and a plan with new ones uploads it anyway.
  std::string empty_payload;
};

/// Gives them their memory, which leaves them paused.
struct GiveMemory {
  /// By node, why it must boot instead.
  StringMap obstacles;
};

struct Heal {
  std::string node;
  /// Those in force; empty where only their traces are left.
  Strings faults;
};

struct SetLifetime {
  Lifetime lifetime;
};

/// Has a process in the background keep the ports open, or ends it.
struct OpenPorts {
  /// The file's; without one, those in the journal.
  std::optional<std::vector<Port>> ports;
  bool has_changed = false;
  bool is_closed = false;
};

/// Boots or resumes those that do not run.
struct Boot {
  Strings nodes;
  /// Those that the user had stopped or paused.
  Strings stopped;
};

/// Reseeds nodes that have stood still, and sets their clocks.
struct Wake {
  /// Those from a snapshot must answer, and those of a new clone also take their addresses.
  enum class After { pause, restore, cloning };

  Strings nodes;
  After after = After::pause;
  /// Those that run, and still have an earlier pause to make up for.
  Strings overdue;
};

/// Also notes that their kernels work.
struct AwaitReady {
  Extent extent = Extent::everything;
  /// Empty for all.
  Strings nodes;
};

/// Tells tools such as Tilt where a clone's registry is on this machine.
struct AnnounceRegistry {};

// Steps on this machine and in libvirt.

/// Writes the cluster's folder, and the lock file if that was asked for.
struct SaveKeys {};

/// Strikes from the journal what is about to be done again, so that a run that is cut short leaves it to the next.
struct ForgetWork {
  bool everything = false;
  bool settings = false;
  bool node_settings = false;
  Strings manifests;
  Strings playbooks;
};

/// Makes the network, or lists the cluster's new volumes in its mark; and starts it.
struct DefineNetwork {
  std::string host;
  std::string network;
  bool is_new = false;
  bool is_stopped = false;
};

/// Defines a node that is to start from a new root disk, and deletes the one that it has.
struct DefineNode {
  std::string node;
  /// Why it is made anew; empty for one that is added.
  std::string reason;
  bool has_disk = false;
  bool is_outside_etcd = false;
};

struct SetAutostart {
  std::string node;
  bool is_new = false;
};

struct NameDisks {
  std::string node;
};

/// Defines the `allow` rules, and every node's DHCP and DNS entries.
struct AdmitNodes {
  std::string host;
  /// These must still be let through.
  std::vector<Guest> leaving;
  /// The networks whose rules have changed.
  Strings changed;
};

/// Deletes an extra disk, or one whose node is gone. Nothing runs on it.
struct DeleteDisk {
  std::string host;
  std::string volume;
  std::string subject;
  std::string detail;
};

struct UploadPayload {
  std::string volume;
  Strings hosts;
  bool is_missing = false;
};

/// Puts back a base volume that nodes are backed by.
struct UploadBase {
  std::string host;
  std::string volume;
  /// One of them.
  std::string node;
};

/// Makes a seed, a console log or an extra disk again.
struct ReplaceVolume {
  std::string node;
  std::string volume;
};

/// Makes every volume of these nodes, the root disks last, and first the base and baked volumes beneath them.
struct MakeDisks {
  Strings nodes;
};

/// Gives a node its new hardware, or a domain again.
struct Refit {
  /// It is off, as it was or for this step; or it runs, and its new devices are plugged in.
  enum class When { stopped, restarting, running };

  std::string node;
  /// Empty where its domain is gone.
  Strings differences;
  When when = When::stopped;
};

/// Stops a node whose kernel may never have come up.
struct CutPower {
  std::string node;
};

/// Notes in their marks whether etcd may count on these control planes.
struct NoteVoters {
  Strings nodes;
  bool may_vote = true;
};

/// Drops the networks, filters and volumes that nothing uses any more. It never deletes a disk.
struct Tidy {
  std::set<std::string> networks;
};

// Steps on running guests.

/// Waits for each node's DHCP lease.
struct AwaitLeases {
  Strings nodes;
};

/// Waits until they answer, and have what they need to join.
struct Prepare {
  Strings nodes;
};

/// Gives the nodes their mirrors, logins, authorities and proxy, and their runtime's patches.
struct Configure {
  Strings nodes;
  /// Some of them had other settings.
  bool is_change = false;
  bool gives_logins = true;
};

/// Gives them the user's own builds, as far as those have changed.
struct InstallBuilds {
  Strings nodes;
  /// Some of them had other programs.
  bool is_change = false;
};

/// Gives them their modules, sysctls and huge pages, and tells of what their kernels lack.
struct SetUpKernels {
  Strings nodes;
};

/// Has a node use the disks and interfaces that it has been given.
struct TakeDevices {
  std::string node;
  /// A run that was cut short has given them.
  bool is_overdue = false;
};

/// Founds the cluster if need be, and joins those that are not in it.
struct Join {
  Strings nodes;
};

/// Gives the nodes their labels and taints, and lets pods onto those that an interrupted run has left drained.
struct Register {
  Strings nodes;
  /// As `live_settings` names them.
  Strings changed;
};

struct ConnectPods {
  Strings nodes;
};

/// Gives the node the programs and images of the release that it is upgraded to.
struct SendRelease {
  std::string node;
};

struct Upgrade {
  std::string node;
  Version from;
  UpgradeTurn turn;
};

/// Upgrades Talos itself, which reboots the node.
struct UpgradeImage {
  std::string node;
  Version from;
};

/// Gives one node its machine configuration anew. Steps of its restart follow, for the case that it asks for one.
struct Reconfigure {
  std::string node;
  Strings differences;
  /// The next steps restart it for new hardware, whatever it asks.
  bool is_before_restart = false;
  /// What the node foretold, if it could be asked.
  std::optional<bool> reboots;
};

/// Records that the node runs with its new machine configuration.
struct NoteConfigured {
  std::string node;
};

struct Drain {
  std::string node;
};

struct ShutDown {
  std::string node;
};

/// Lets pods onto a node that has restarted.
struct Undrain {
  std::string node;
};

struct LeaveEtcd {
  Guest guest;
};

/// Deletes a node that the file no longer has, with its disks.
struct RemoveNode {
  Guest guest;
};

struct ApplyManifest {
  ManifestWork work;
};

/// Deletes what an add-on made.
struct RemoveManifest {
  std::string key;
};

struct RunPlaybook {
  PlaybookWork work;
};

/// Saves the cluster as if the `up` of a file without logins had ended here. A failure is only a warning.
struct FillCache {};

/// Notes that `up` ran to its end.
struct Finish {
  /// Nothing else is left to do, but the last run did not get this far.
  bool is_overdue = false;
};

}  // namespace step

using CommonStep = std::variant<step::RemoveClone, step::StartNetworks, step::Discard, step::DefineSaved,
                                step::GiveDisks, step::GiveMemory, step::Heal, step::SetLifetime, step::OpenPorts,
                                step::Boot, step::Wake, step::AwaitReady, step::AnnounceRegistry>;
using HostStep =
    std::variant<step::SaveKeys, step::ForgetWork, step::DefineNetwork, step::DefineNode, step::SetAutostart,
                 step::NameDisks, step::AdmitNodes, step::DeleteDisk, step::UploadPayload, step::UploadBase,
                 step::ReplaceVolume, step::MakeDisks, step::Refit, step::CutPower, step::NoteVoters, step::Tidy>;
using GuestStep =
    std::variant<step::AwaitLeases, step::Prepare, step::Configure, step::InstallBuilds, step::SetUpKernels,
                 step::TakeDevices, step::Join, step::Register, step::ConnectPods, step::SendRelease, step::Upgrade,
                 step::UpgradeImage, step::Reconfigure, step::NoteConfigured, step::Drain, step::ShutDown,
                 step::Undrain, step::LeaveEtcd, step::RemoveNode, step::ApplyManifest, step::RemoveManifest,
                 step::RunPlaybook, step::FillCache, step::Finish>;

struct PlanStep {
  PlanStep(auto it, std::string node = {}) : kind(std::move(it)), if_asked_by(std::move(node)) {}

  std::variant<CommonStep, HostStep, GuestStep> kind;
  /// If set, the step is taken only if this node has asked for a restart when it was reconfigured.
  std::string if_asked_by;

  /// Calls the visitor with the step as its own type.
  auto visit(const auto& visitor) const {
    return std::visit([&](const auto& inner) { return std::visit(visitor, inner); }, kind);
  }
  template <typename Wanted>
  bool is() const {
    return visit([]<typename Kind>(const Kind&) { return std::is_same_v<Kind, Wanted>; });
  }
};
using Steps = std::vector<PlanStep>;

/// For visitors that treat several kinds alike, and must still be asked about each new one.
template <typename Kind, typename... Kinds>
concept OneOf = (std::is_same_v<Kind, Kinds> || ...);

}  // namespace k8slab
