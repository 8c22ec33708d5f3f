#pragma once

#include "bootstrap/context.h"
#include "state/instance.h"

namespace k8slab {

/// A context for steps on these instances. Make it before they are started, so that their consoles' old text is not
/// taken for new.
Context make_context(const Instances& instances, const KubeClient& api, Reporter& reporter, Phases& phases,
                     Journal& journal, Deadlines deadline, bool accepts_cloud_init_errors);

}  // namespace k8slab
