#pragma once

#include "cluster/cluster.h"
#include "core/journal.h"

// A password that a node was once given stays in its memory and in the free blocks of its disk.

namespace k8slab {

/// Whether the file has any for its nodes, in `logins`, `proxy` or `mirrors`.
bool gives_passwords(const Cluster& cluster);

/// Call it before the nodes are given anything of the file. `is_new` says that no node is older than this file.
void note_passwords(Journal& journal, const Cluster& cluster, bool is_new);

/// Whether nodes may have been given a password for a registry or a proxy, by the whole of a journal. `described` is
/// their cluster, as `describe` gives it.
bool may_hold_passwords(const Json& journal, const Json& described);

}  // namespace k8slab
