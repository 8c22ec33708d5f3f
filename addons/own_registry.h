#pragma once

#include "addons/manifest.h"
#include "cluster/cluster.h"
#include "core/http.h"
#include "kube/pki.h"

// The add-on behind `registry: true`.

namespace k8slab {

/// All but its certificate.
Objects registry_objects(const Cluster& cluster);

/// The Secret with a new certificate from Kubernetes's CA, which the nodes have already.
Json registry_certificate(const Cluster& cluster, const Identity& authority);

bool is_in_own_registry(const Cluster& cluster, const std::string& image);

/// Asks the registry, which is at `endpoint`.
bool has_been_pushed(const std::string& image, const Endpoint& endpoint, const TlsCredentials& tls, Duration timeout);

}  // namespace k8slab
