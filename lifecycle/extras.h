#pragma once

#include "addons/addon.h"
#include "lifecycle/cluster_folder.h"
#include "lifecycle/plan.h"

namespace k8slab {

/// The sections of the journal that tell what has been done inside the guests, and so go with their disks.
Strings sections_about_guests();

/// The steps of `up` for manifests and playbooks. Each is done again only when it has changed, or a node is new.
class Extras {
 public:
  Extras(const Cluster& cluster, const Plan& plan, const ClusterFolder& folder);

  std::vector<Change> changes() const;
  void fetch(Fetcher& fetcher, bool even_if_applied);
  /// Call before fresh nodes are made, so that a run that is cut short still has this work to do.
  void note_as_pending(Journal& journal) const;

  void apply_cni(const Context& context, Bootstrapper& bootstrapper, Fetcher& fetcher) const;
  void apply_addons(const Context& context, Bootstrapper& bootstrapper, Fetcher& fetcher) const;
  /// Returns whether any ran.
  bool run_playbooks(const Context& context, Sites& sites, bool before_bootstrap) const;

 private:
  struct Manifest {
    /// Its name in the journal.
    std::string key;
    Addon addon;
    bool is_cni;
    std::string signature;
    bool pending;
    PreparedAddon prepared;
  };

  struct Play {
    std::string key;
    Playbook playbook;
    std::string signature;
    bool pending;
  };

  void apply(const Context& context, Bootstrapper& bootstrapper, Fetcher& fetcher, const Manifest& manifest) const;

  const Cluster& cluster_;
  const ClusterFolder& folder_;
  bool from_scratch_;
  std::vector<Manifest> manifests_;
  /// The keys of add-ons that the file no longer has.
  Strings dropped_;
  std::vector<Play> plays_;
};

}  // namespace k8slab
