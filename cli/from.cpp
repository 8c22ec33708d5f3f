#include "cli/from.h"

#include <fmt/format.h>

#include "cluster/field.h"

namespace k8slab {
namespace {

Request clone_request(const FromArguments& arguments) {
  const auto slash = arguments.from.find('/');
  const CloneOf source{lower(arguments.from.substr(0, slash)), snapshot_name(arguments.from.substr(slash + 1))};
  if (!is_dns_label(source.cluster))
    throw UsageError("--from: expected SNAPSHOT or CLUSTER/SNAPSHOT, such as lab/clean");
  const std::string name = lower(arguments.name);
  const std::string to_restore =
      fmt::format("To return {} itself to the snapshot, use --from {}.", source.cluster, source.snapshot);
  if (name.empty()) throw UsageError("a clone needs a name", "Add --name NAME. " + to_restore);
  if (name == source.cluster) throw UsageError("a clone needs another name than " + name, to_restore);
  if (!is_dns_label(name))
    throw UsageError(fmt::format("--name: expected letters, digits and inner hyphens, got \"{}\"", arguments.name));

  Request request{.start = source};
  std::vector<Host> hosts{default_host(arguments.uri)};
  if (has_file(arguments)) {
    request.file = select_file(arguments);
    hosts = identify(*request.file).hosts;
  } else if (!arguments.variables.empty()) {
    throw UsageError("--var sets a variable of a cluster file, and this clone has none",
                     "Name the file, or leave --var out.");
  }
  request.target = {name, located({source.cluster, hosts}, arguments).hosts};
  return request;
}

}  // namespace

void take_from(const Command& command, FromArguments& arguments) {
  command.option("--from", "SNAPSHOT", arguments.from,
                 "Start from this snapshot of the cluster, or as a clone of CLUSTER/SNAPSHOT");
}

void take_running_flags(Command& command, FromArguments& arguments) {
  command.timeout(arguments.timeout);
  command.junit();
  take_yes(command, arguments);
  command.flag("--accept-cloud-init-errors", arguments.accepts_cloud_init_errors,
               "Go on with a node on which cloud-init has failed");
}

bool means_a_clone(const FromArguments& arguments) {
  return contains(arguments.from, "/");
}

Request request_of(const FromArguments& arguments, Reporter& reporter) {
  Request request;
  if (means_a_clone(arguments)) {
    request = clone_request(arguments);
  } else {
    request.file = select_file_or_default(arguments, reporter);
    request.target = target_of(*request.file, arguments);
    if (!arguments.from.empty()) request.start = OwnSnapshot{snapshot_name(arguments.from)};
  }
  request.accepts_cloud_init_errors = arguments.accepts_cloud_init_errors;
  request.timeout = arguments.timeout;
  request.confirm = ask_unless_told(arguments);
  return request;
}

void confirm_request(const Request& request, const FromArguments& arguments) {
  // A clone is always named.
  if (!means_a_clone(arguments)) confirm_file(*request.file, arguments);
}

}  // namespace k8slab
