#pragma once

#include "core/tasks.h"
#include "up/source_snapshot.h"
#include "up/workplace.h"

namespace k8slab {

/// Runs the steps that need no cluster file.
struct Reviver : Workplace {
  /// For a plan that starts from a snapshot.
  const std::optional<SourceSnapshot>& source;

  // In revival_steps.cpp.
  void operator()(const step::RemoveClone& step) const;
  void operator()(const step::Discard& step) const;
  void operator()(const step::DefineSaved& step) const;
  void operator()(const step::GiveDisks& step) const;
  void operator()(const step::GiveMemory& step) const;

  // In waking_steps.cpp.
  void operator()(const step::StartNetworks& step) const;
  void operator()(const step::Heal& step) const;
  void operator()(const step::SetLifetime& step) const;
  void operator()(const step::OpenPorts& step) const;
  void operator()(const step::Boot& step) const;
  void operator()(const step::Wake& step) const;
  void operator()(const step::AwaitReady& step) const;
  void operator()(const step::AnnounceRegistry& step) const;

 private:
  const Hypervisor& hypervisor_of(const Blueprint::Machine& machine) const;
  void define_machine(const Blueprint::Machine& machine) const;
  /// A clone whose snapshot has gone meanwhile is of no use, and is removed.
  void take_from_snapshot(const Task& work) const;
};

}  // namespace k8slab
