#pragma once

#include "clones/origin.h"
#include "virt/clone_xml.h"
#include "virt/memory_mapping.h"

namespace k8slab {

/// All that libvirt is told of a cluster that comes from a snapshot.
struct Blueprint {
  struct Segment {
    Mark mark;
    std::string xml;
  };
  struct Machine {
    /// Its name in the snapshot.
    std::string saved_domain;
    std::string host;
    Mark mark;
    std::string definition;
    std::string memory_xml;
    /// Why its memory cannot be resumed; empty if it should.
    std::string obstacle;
    /// In a clone.
    std::optional<AccessInterface> access;
    /// How it is to get its memory.
    Resumption resumption;
  };

  /// A restore needs none. A clone's access network is the first, so that the mark of that is there before all else.
  std::vector<Segment> networks;
  /// By name.
  StringMap filters;
  std::vector<Machine> machines;

  std::vector<Mark> node_marks() const;
};

/// Where a clone is to be, and as what.
struct CloneSite {
  std::string name;
  std::string id;
  /// As "lab/clean".
  std::string source;
  std::string host;
  std::string pool;
  Path pool_folder;
  Offer offer;
  /// Those that others have on the hypervisor.
  std::vector<Cidr> used_subnets;
  Lifetime lifetime;
};

/// The clone's guests keep their addresses and MACs, on segments that lead nowhere. Each gains an interface on the
/// access network, which has a subnet of the clone's own. It has no effect. Throws if the snapshot cannot be cloned
/// there.
Blueprint clone_blueprint(const Snapshot& snapshot, const CloneSite& site);

/// The saved cluster itself, where nothing is left of it. `cluster` is its file, read with the saved addresses.
Blueprint whole_blueprint(const Snapshot& snapshot, const Cluster& cluster, const CloneSite& site);

/// No other network's name has a dot.
std::string access_network(const std::string& cluster);

}  // namespace k8slab
