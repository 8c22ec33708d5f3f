#pragma once

#include <functional>

#include "cluster/cluster.h"
#include "kube/pki.h"

namespace k8slab {

/// A cluster's keys and tokens by name. Each is made when first asked for, and never changes.
struct Secrets {
  StringMap values;

  const std::string& obtain(const std::string& name, const std::function<std::string()>& make);
  Identity obtain_identity(const std::string& name, const std::function<Identity()>& make);
  Identity obtain_authority(const std::string& name, const Subject& subject, KeyType type);
};

}  // namespace k8slab
