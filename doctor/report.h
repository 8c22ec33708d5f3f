#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Writes a gzipped tar for a bug report: `report.json`, which is `result` with what this machine runs, and the archive
/// `logs` if there is one. Neither holds a key, a token or a password.
void write_report(const Path& output, Json result, const Path& logs);

}  // namespace k8slab
