#pragma once

#include "core/text.h"
#include "core/yaml.h"

namespace k8slab {

/// The journal's sections about the guests. They tell what has been done inside them, and so go with their disks.
namespace notes {

/// Whether it was formed, which Talos node founds etcd, its ports, and the settings that a finished `up` left it with.
inline constexpr const char* cluster = "cluster";
/// The signatures of the manifests and playbooks that are done.
inline constexpr const char* applied = "applied";
inline constexpr const char* played = "played";
/// The API paths of what each manifest made.
inline constexpr const char* objects = "objects";
/// The API paths of each manifest's and chart's workloads, whoever made them.
inline constexpr const char* workloads = "workloads";

inline const Strings all{cluster, applied, played, objects, workloads};

/// A key in `cluster`: it comes from the cache, and none of its nodes has run since.
inline constexpr const char* untouched = "untouched";

/// Whether Kubernetes was ever brought up, by the whole of a journal.
inline bool say_formed(const Json& journal) {
  return field_at(journal, "/cluster/formed") == true;
}

}  // namespace notes

}  // namespace k8slab
