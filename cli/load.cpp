#include "operations/load.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int load_command(const Options& options, Reporter& reporter) {
  const auto [images, loaded, skipped] =
      load_images(ExistingCluster(select_cluster(options)), options.archive, options.timeout, reporter);
  print_result(options.json, {{"images", images}, {"loaded", loaded}, {"skipped", skipped}},
               fmt::format("loaded {} on {}; {} already had it", join(images, ", "), counted(loaded.size(), "node"),
                           skipped.size()));
  return 0;
}

}  // namespace k8slab
