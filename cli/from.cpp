#include "cli/from.h"

#include <fmt/format.h>

#include "cluster/field.h"

namespace k8slab {

void take_from(const Command& command, FromArguments& arguments) {
  command.option("--from", "SNAPSHOT", arguments.from,
                 "Start from this snapshot of the cluster, or as a clone of CLUSTER/SNAPSHOT");
}

std::optional<CloneRequest> select_clone(const FromArguments& arguments) {
  const auto slash = arguments.from.find('/');
  if (slash == std::string::npos) return std::nullopt;
  const std::string source = lower(arguments.from.substr(0, slash));
  CloneRequest request{.snapshot = snapshot_name(arguments.from.substr(slash + 1)), .name = lower(arguments.name)};
  if (!is_dns_label(source)) throw UsageError("--from: expected SNAPSHOT or CLUSTER/SNAPSHOT, such as lab/clean");
  if (!request.name.empty() && !is_dns_label(request.name))
    throw UsageError(fmt::format("--name: expected letters, digits and inner hyphens, got \"{}\"", arguments.name));
  if (request.name == source) {
    throw UsageError("a clone needs another name than " + source,
                     fmt::format("To return {} itself to the snapshot, use --from {}.", source, request.snapshot));
  }
  std::vector<Host> hosts{default_host(arguments.uri)};
  if (has_file(arguments)) {
    ClusterFile file = select_file(arguments);
    file.name.clear();
    if (const Cluster named = identify(file); !arguments.cluster.empty() || named.name == source) {
      request.file = file;
      hosts = named.hosts;
    }
  }
  request.source = located({source, hosts}, arguments);
  return request;
}

}  // namespace k8slab
