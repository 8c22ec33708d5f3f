#pragma once

#include "bootstrap/bootstrapper.h"
#include "lifecycle/bakery.h"
#include "lifecycle/lifetime.h"
#include "lifecycle/plan.h"

namespace k8slab {

/// What the host has fetched for the nodes; each is there only if the plan needs it.
struct Supplies {
  std::optional<DiskImage> image;
  std::optional<Path> payload;
};

/// Makes libvirt's objects match the plan. Each is listed in a mark before it is made, so that `down` always finds it.
struct Provisioner {
  const Cluster& cluster;
  const std::string& id;
  Sites& sites;
  const Bootstrapper& bootstrapper;
  Lifetime lifetime;
  Reporter& reporter;

  /// Networks, filters, the domains that are new or off, and every node's DHCP and DNS entries.
  void define(const Plan& plan) const;
  void make_volumes(const Plan& plan, const Supplies& supplies, const Bakery& bakery) const;
  /// Gives a node that is off its new hardware.
  void refit(const NodePlan& entry) const;
  /// Deletes a node that the file no longer has.
  void remove(const Member& member) const;
  /// Drops the networks, filters and volumes that nothing of the cluster uses any more.
  void tidy() const;

 private:
  void define_networks(Site& site) const;
  void define_node(const NodePlan& entry) const;
  void make_volumes(const Site& site, const Plan& plan, const Supplies& supplies, const Bakery& bakery) const;
  void make_node_volumes(const NodePlan& entry, const std::optional<Pool::Backing>& backing) const;
  void upload(const Pool& pool, const std::string& volume, const Path& file) const;
  void upload_seed(const NodePlan& entry) const;
  void make_extra_disks(const NodePlan& entry) const;
};

}  // namespace k8slab
