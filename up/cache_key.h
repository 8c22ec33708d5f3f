#pragma once

#include "bootstrap/secrets.h"
#include "cluster/cluster_file.h"
#include "images/fetcher.h"
#include "state/hypervisor.h"
#include "virt/clone_xml.h"

namespace k8slab {

/// What the steps before the cache's point are given, apart from secrets and the content of downloads. Most of it is
/// what k8slab renders, so a new key of the file gets into it by having an effect.
Json cache_recipe(const Cluster& cluster, Secrets secrets, const Offer& offer);

/// A digest of that, of those downloads, and of this program. It is the same under any --name, and in any home. It
/// fetches what no lock file pins.
std::string cache_key(ClusterFile file, const Hypervisor& hypervisor, Reporter& reporter);

/// The name that the file itself gives, without --name; empty if it has none.
std::string own_name_of(ClusterFile file);

}  // namespace k8slab
