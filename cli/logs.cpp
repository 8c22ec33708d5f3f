#include "operations/logs.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int logs_command(const Options& options, Reporter& reporter) {
  const ExistingCluster cluster(select_cluster(options));
  const std::string file = options.output.empty() ? default_logs_file(cluster.folder.cluster()) : options.output;
  const auto [files, missing] = collect_logs(cluster, file, options.timeout, reporter);
  print_result(options.json, {{"file", file}, {"files", files}, {"missing", missing}},
               fmt::format("wrote {} to {}{}", counted(files.size(), "file"), file,
                           missing.empty() ? "" : "; its missing.txt says what could not be had"));
  return 0;
}

}  // namespace k8slab
