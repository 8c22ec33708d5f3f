#pragma once

#include "clones/origin.h"
#include "state/lifetime.h"
#include "virt/clone_xml.h"

namespace k8slab {

/// Where a clone is to be, and as what.
struct CloneSite {
  std::string name;
  std::string id;
  /// As "lab/clean".
  std::string source;
  std::string pool;
  Path pool_folder;
  Offer offer;
  /// Those that the hypervisor has already.
  std::vector<Cidr> used_subnets;
  Lifetime lifetime;
};

/// All that libvirt is told of a clone. Its guests keep their addresses and MACs, on segments that lead nowhere. Each
/// gains an interface on the access network, which has a subnet of the clone's own.
struct Blueprint {
  struct Segment {
    std::string name;
    std::string xml;
  };

  struct Machine {
    /// Its name in the snapshot.
    std::string saved_domain;
    Mark mark;
    std::string definition;
    std::string memory_xml;
    /// Why its memory cannot be resumed; empty if it should.
    std::string obstacle;
    AccessInterface access;
  };

  /// The access network is the first, so that its mark is there before all else.
  std::vector<Segment> networks;
  /// By name.
  StringMap filters;
  std::vector<Machine> machines;
};

/// It has no effect. Throws if the snapshot cannot be cloned there.
Blueprint make_blueprint(const Snapshot& snapshot, const CloneSite& site);

/// No other network's name has a dot.
std::string access_network(const std::string& cluster);

}  // namespace k8slab
