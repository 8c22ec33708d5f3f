#pragma once

#include <variant>

#include "plan/observed.h"

namespace k8slab {

/// All that `up` can do. A step names nodes, hosts and networks as the cluster file does, and is safe to repeat.
namespace step {

// Steps on this machine and in libvirt.

/// Writes the cluster's folder.
struct SaveKeys {};

/// Strikes from the journal what is about to be done again, so that a run that is cut short leaves it to the next.
struct ForgetWork {
  bool everything = false;
  bool settings = false;
  bool node_settings = false;
  Strings manifests;
  Strings playbooks;
};

struct Heal {
  std::string node;
  /// Those in force; empty where only their traces are left.
  Strings faults;
};

/// Writes `ttl` into the marks.
struct SetLifetime {};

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

/// Gives a node that is off its new hardware, or a domain again.
struct Refit {
  std::string node;
  /// Empty where its domain is gone.
  Strings differences;
  bool was_running = false;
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

/// Has a process in the background keep the file's `ports` open, or ends it.
struct OpenPorts {
  bool has_changed = false;
  bool is_closed = false;
};

struct Boot {
  Strings nodes;
  /// Those that the user had stopped or paused.
  Strings stopped;
  Strings awaiting_lease;
};

/// Waits until they answer, and have what they need to join.
struct Prepare {
  Strings nodes;
};

/// Gives the nodes their mirrors, logins, authorities and proxy.
struct Configure {
  Strings nodes;
  /// Some of them had other settings.
  bool is_change = false;
};

/// Founds the cluster if need be, and joins those that are not in it.
struct Join {
  Strings nodes;
};

/// Gives the nodes their labels and taints.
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

/// Gives one node its machine configuration anew, and restarts it if it then asks for that.
struct Reconfigure {
  std::string node;
  Strings differences;
  /// Other nodes can take its pods.
  bool may_drain = false;
  /// The next steps restart it for new hardware, so this one need not.
  bool is_before_restart = false;
  /// What the node foretold, if it could be asked.
  std::optional<bool> reboots;
};

struct Drain {
  std::string node;
};

struct ShutDown {
  std::string node;
};

/// Waits for one node that has restarted, and lets pods onto it again.
struct AwaitReturn {
  std::string node;
};

/// Waits for the nodes and the system's pods.
struct AwaitReady {
  Strings nodes;
  /// Those whose status may be from before they were started.
  Strings restarted;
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

/// Notes that `up` ran to its end.
struct Finish {
  /// Nothing else is left to do, but the last run did not get this far.
  bool is_overdue = false;
};

}  // namespace step

using HostStep =
    std::variant<step::SaveKeys, step::ForgetWork, step::Heal, step::SetLifetime, step::DefineNetwork, step::DefineNode,
                 step::SetAutostart, step::NameDisks, step::AdmitNodes, step::DeleteDisk, step::UploadPayload,
                 step::UploadBase, step::ReplaceVolume, step::MakeDisks, step::Refit, step::NoteVoters, step::Tidy>;

using GuestStep =
    std::variant<step::OpenPorts, step::Boot, step::Prepare, step::Configure, step::Join, step::Register,
                 step::ConnectPods, step::SendRelease, step::Upgrade, step::UpgradeImage, step::Reconfigure,
                 step::Drain, step::ShutDown, step::AwaitReturn, step::AwaitReady, step::LeaveEtcd, step::RemoveNode,
                 step::ApplyManifest, step::RemoveManifest, step::RunPlaybook, step::Finish>;

using PlanStep = std::variant<HostStep, GuestStep>;

}  // namespace k8slab
