#pragma once

#include "cli/question.h"
#include "up/up.h"

namespace k8slab {

struct FromArguments : ChangeArguments {
  /// SNAPSHOT, CLUSTER/SNAPSHOT or an export's file.
  std::string from;
  bool uses_cache = false;
  bool shuns_cache = false;
  std::string cache_folder;
  std::optional<Duration> timeout;
  bool accepts_cloud_init_errors = false;
};

/// With the flags that choose the cache.
void take_from(const Command& command, FromArguments& arguments);

/// --timeout, and the other flags that `up` and `run` share and `plan` has no use for.
void take_running_flags(Command& command, FromArguments& arguments);

/// Whether --from is CLUSTER/SNAPSHOT or a file.
bool means_a_clone(const FromArguments& arguments);
/// What the name of such a clone may start with.
std::string stem_of_clone(const FromArguments& arguments);

/// A clone gets a file only if one is named or the working folder has one. Any other cluster has the default file then.
Request request_of(const FromArguments& arguments, Reporter& reporter);

/// Asks if the request would change a cluster that another project's file made.
void confirm_request(const Request& request, const FromArguments& arguments);

}  // namespace k8slab
