#pragma once

#include "kube/client.h"

// What the logs keep of the API's objects.

namespace k8slab {

/// The collections that can be listed, as "/apis/apps/v1/deployments", in their preferred versions. Events are left
/// out.
Strings listable_paths(const KubeClient& api);

/// The items without their managed fields. Of a Secret's values, and of a CRD's schemas, only the names stay.
Json fit_for_logs(Json items, const std::string& path);

/// The values of these Secrets that are long enough to be told from ordinary words.
Strings telling_values(const Json& secrets);

/// A line for each, by the time when it last happened.
std::string events_text(const Json& events);

}  // namespace k8slab
