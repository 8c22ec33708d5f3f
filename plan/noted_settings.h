#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Settings that change on a running cluster, by what they are called in a plan. A finished `up` notes them.
Json live_settings(const Cluster& cluster);

/// Changes whenever `Configure` would give the nodes something else. A finished `up` notes it.
std::string node_settings_signature(const Cluster& cluster);

/// Both, under their keys in the journal.
Json finished_notes(const Cluster& cluster);

}  // namespace k8slab
