#pragma once

#include "lifecycle/extras.h"
#include "lifecycle/provisioner.h"

namespace k8slab {

/// The part of `up` that works on running guests.
struct Rollout {
  const Context& context;
  const Cluster& cluster;
  Plan& plan;
  const Supplies& supplies;
  const Provisioner& provisioner;
  Bootstrapper& bootstrapper;
  Fetcher& fetcher;
  const Extras& extras;

  void run();

 private:
  void converge();
  void boot(const Nodes& nodes);
  void form(const Nodes& nodes);
  void wait_until_ready(const Nodes& nodes);
  void upgrade();
  void restart_with_new_hardware(NodePlan& entry);
  void remove(const Member& member);
  NodePlan& entry_of(const Node& node);
};

}  // namespace k8slab
