#pragma once

#include <functional>

#include "cluster/cluster.h"
#include "core/error.h"
#include "kube/pki.h"

namespace k8slab {

inline constexpr const char* lost_secrets_remedy =
    "New keys would lock you out, so none were made. Put secrets.json back from a backup. Without it the exported "
    "files "
    "still work; to start anew, run `k8slab down` and `k8slab up`.";

Damaged lost_secret(const std::string& name);

/// A cluster's keys and tokens by name. Each is made when first asked for, and never changes.
struct Secrets {
  StringMap values;

  /// Throws `Damaged` if it was never made, or is lost.
  const std::string& at(const std::string& name) const;
  const std::string& obtain(const std::string& name, const std::function<std::string()>& make);
  Identity obtain_identity(const std::string& name, const std::function<Identity()>& make);
  Identity obtain_authority(const std::string& name, const Subject& subject, KeyType type);
};

}  // namespace k8slab
