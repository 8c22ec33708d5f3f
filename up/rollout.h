#pragma once

#include "up/file_means.h"
#include "up/workplace.h"

namespace k8slab {

/// Runs the steps on running guests.
struct Rollout : Workplace {
  FileMeans& means;
  const Context& context;
  /// The nodes that have said that their new machine configuration needs a restart.
  std::set<std::string>& asking_for_restart;
  const Cluster& cluster = *plan.cluster;
  Bootstrapper& bootstrapper = *means.bootstrapper;

  // In guest_steps.cpp.
  void operator()(const step::AwaitLeases& step) const;
  void operator()(const step::Prepare& step) const;
  void operator()(const step::Configure& step) const;
  void operator()(const step::InstallBuilds& step) const;
  void operator()(const step::SetUpKernels& step) const;
  void operator()(const step::TakeDevices& step) const;
  void operator()(const step::Join& step) const;
  void operator()(const step::Register& step) const;
  void operator()(const step::ConnectPods& step) const;
  void operator()(const step::SendRelease& step) const;
  void operator()(const step::Upgrade& step) const;
  void operator()(const step::UpgradeImage& step) const;
  void operator()(const step::Reconfigure& step) const;
  void operator()(const step::NoteConfigured& step) const;
  void operator()(const step::Drain& step) const;
  void operator()(const step::ShutDown& step) const;
  void operator()(const step::Undrain& step) const;
  void operator()(const step::LeaveEtcd& step) const;
  void operator()(const step::RemoveNode& step) const;
  void operator()(const step::FillCache& step) const;
  void operator()(const step::Finish& step) const;

  // In addon_steps.cpp.
  void operator()(const step::ApplyManifest& step) const;
  void operator()(const step::RemoveManifest& step) const;
  void operator()(const step::RunPlaybook& step) const;

 private:
  Nodes nodes(const Strings& names) const;
  /// Of a step that both a restart and a removal have.
  const char* phase_for(const std::string& guest) const;
  void record(const Node& node, const StringMap& settings) const;
  void edit_mark(const Node& node, const std::function<void(Mark&)>& edit) const;
  void wait_for_lease(const Node& node) const;
  void preload(const Strings& images) const;
  /// A pod would wait for an image until the deadline.
  void expect_pushed(const Strings& images) const;
};

}  // namespace k8slab
