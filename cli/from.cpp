#include "cli/from.h"

#include <fmt/format.h>

#include "cluster/field.h"

namespace k8slab {
namespace {

/// No cluster's or snapshot's name has a dot.
bool means_an_export(const FromArguments& arguments) {
  return contains(arguments.from, ".") || arguments.from.starts_with('/');
}

/// Returns the file's hosts, or without one the default.
std::vector<Host> give_file_to_clone(Request& request, const FromArguments& arguments, bool has_one) {
  if (!is_dns_label(request.target.name))
    throw UsageError(fmt::format("--name: expected letters, digits and inner hyphens, got \"{}\"", arguments.name));
  if (has_one) return identify(request.file.emplace(select_file(arguments))).hosts;
  if (!arguments.variables.empty() || arguments.is_locked) {
    const std::string flag = arguments.is_locked ? "--locked" : "--var";
    throw UsageError(flag + " is for a cluster file, and this clone has none",
                     "Name the file, or leave " + flag + " out.");
  }
  return {default_host(arguments.uri)};
}

Request export_request(const FromArguments& arguments) {
  if (!std::filesystem::is_regular_file(arguments.from))
    throw UsageError("--from: there is no file " + arguments.from, "Name a snapshot, or a file that holds an export.");
  Request request{.target = {arguments.name.empty() ? stem_of_clone(arguments) : lower(arguments.name)},
                  .start = CloneOf(),
                  .export_file = arguments.from};
  // It is to come back as it was, so the working folder's file is not applied.
  request.target.hosts = give_file_to_clone(request, arguments, !arguments.cluster.empty());
  return request;
}

void choose_cache(Request& request, const FromArguments& arguments) {
  const bool asks_for_it = arguments.uses_cache || !arguments.cache_folder.empty();
  if (asks_for_it && (arguments.shuns_cache || !arguments.from.empty())) {
    throw UsageError(fmt::format("{} does not go with {}", arguments.uses_cache ? "--cache" : "--cache-dir",
                                 arguments.shuns_cache ? "--no-cache" : "--from"),
                     "Leave one of them out.");
  }
  if (asks_for_it || arguments.shuns_cache) request.uses_cache = asks_for_it;
  request.cache_folder = arguments.cache_folder;
  if (std::filesystem::exists(request.cache_folder) && !std::filesystem::is_directory(request.cache_folder))
    throw UsageError("--cache-dir: " + arguments.cache_folder + " is not a folder");
}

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

  Request request{.target = {name}, .start = source};
  const auto hosts = give_file_to_clone(request, arguments, has_file(arguments));
  request.target.hosts = located({source.cluster, hosts}, arguments).hosts;
  return request;
}

}  // namespace

void take_from(const Command& command, FromArguments& arguments) {
  command.option("--from", "SNAPSHOT", arguments.from,
                 "Start from this snapshot of the cluster, or as a clone of CLUSTER/SNAPSHOT or of an export's file");
  command.flag("--cache", arguments.uses_cache,
               "Start a new cluster from the cache, or save it there, whatever the file says");
  command.flag("--no-cache", arguments.shuns_cache, "Do neither");
  take_locked(command, arguments);
}

void take_running_flags(Command& command, FromArguments& arguments) {
  command.timeout(arguments.timeout);
  command.junit();
  command.option("--cache-dir", "FOLDER", arguments.cache_folder,
                 "Use the cache, and also keep its entry as a file here");
  take_yes(command, arguments);
  command.flag("--accept-cloud-init-errors", arguments.accepts_cloud_init_errors,
               "Go on with a node on which cloud-init has failed");
}

bool means_a_clone(const FromArguments& arguments) {
  return contains(arguments.from, "/") || means_an_export(arguments);
}

std::string stem_of_clone(const FromArguments& arguments) {
  if (!means_an_export(arguments)) return split(arguments.from, '/').front();
  const std::string stem = lower(Path(arguments.from).stem().string());
  return is_dns_label(stem) ? stem : "resumed";
}

Request request_of(const FromArguments& arguments, Reporter& reporter) {
  Request request;
  if (means_an_export(arguments)) {
    request = export_request(arguments);
  } else if (means_a_clone(arguments)) {
    request = clone_request(arguments);
  } else {
    request.file = select_file_or_default(arguments, reporter);
    request.target = target_of(*request.file, arguments);
    if (!arguments.from.empty()) request.start = OwnSnapshot{snapshot_name(arguments.from)};
  }
  choose_cache(request, arguments);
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
