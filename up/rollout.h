#pragma once

#include "up/provisioner.h"

namespace k8slab {

/// Runs the steps on running guests.
struct Rollout {
  const Context& context;
  const Cluster& cluster;
  const Provisioner& provisioner;
  Bootstrapper& bootstrapper;
  Fetcher& fetcher;

  void run(const PlanStep& step) const;

  // In guest_steps.cpp.
  void operator()(const step::OpenPorts& step) const;
  void operator()(const step::Boot& step) const;
  void operator()(const step::Prepare& step) const;
  void operator()(const step::Configure& step) const;
  void operator()(const step::Join& step) const;
  void operator()(const step::Register& step) const;
  void operator()(const step::ConnectPods& step) const;
  void operator()(const step::SendRelease& step) const;
  void operator()(const step::Upgrade& step) const;
  void operator()(const step::UpgradeImage& step) const;
  void operator()(const step::Reconfigure& step) const;
  void operator()(const step::Drain& step) const;
  void operator()(const step::ShutDown& step) const;
  void operator()(const step::AwaitReturn& step) const;
  void operator()(const step::AwaitReady& step) const;
  void operator()(const step::LeaveEtcd& step) const;
  void operator()(const step::RemoveNode& step) const;
  void operator()(const step::Finish& step) const;

  // In addon_steps.cpp.
  void operator()(const step::ApplyManifest& step) const;
  void operator()(const step::RemoveManifest& step) const;
  void operator()(const step::RunPlaybook& step) const;

 private:
  Nodes nodes(const Strings& names) const;
  bool has_cni() const { return cluster.kubernetes.cni.name != "none"; }
  /// Of a step that both a restart and a removal have.
  const char* phase_for(const std::string& guest) const;
  void record(const Node& node, const StringMap& facts) const;
  void wait_for_lease(const Node& node) const;
  /// A pod would wait for an image until the deadline.
  void expect_pushed(const Strings& images) const;
};

}  // namespace k8slab
