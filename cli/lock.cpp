#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/pulling.h"
#include "core/folders.h"
#include "images/release_tags.h"
#include "up/pull.h"

namespace k8slab {
namespace {

int lock_command(const PullArguments& arguments, Reporter& reporter) {
  ClusterFile file = select_file(arguments);
  file.ignore_lock = true;
  // One that is damaged, or too new, is told before the downloads.
  read_locks(file.path);
  const Cluster cluster = with_its_own_tags(resolve(file), reporter);
  for (const auto& warning : cluster.warnings) reporter.warn(warning);
  Fetcher fetcher(Cache(cache_folder()), cluster, arch_of(arguments), reporter);
  const Lock lock = lock_of(cluster, fetcher);
  write_lock(file.path, lock, file.is_a_variant() || !arguments.arch.empty());
  print_result(
      arguments.json, {{"file", lock_path(file.path)}, {"versions", lock.versions}, {"digests", lock.digests}},
      fmt::format("{} pins {} for Kubernetes {}; commit it beside {}", lock_path(file.path).string(),
                  counted(lock.digests.size(), "download"), cluster.kubernetes.version.str(), file.path.string()));
  return 0;
}

}  // namespace

void add_lock_command(CommandLine& line) {
  auto [command, arguments] = line.add("lock", "Pin every version and digest in k8slab.lock, without a hypervisor",
                                       lock_command, "--var kubernetes=1.35");
  take_arch(command, arguments);
  take_file(command, arguments);
}

}  // namespace k8slab
