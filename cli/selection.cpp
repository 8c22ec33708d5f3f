#include "cli/selection.h"

#include <fmt/format.h>

#include <algorithm>

namespace k8slab {
namespace {

namespace fs = std::filesystem;

void take_file_options(const Command& command, ClusterArguments& arguments) {
  command.option("--name", "NAME", arguments.name, "Use this cluster name instead of the file's");
  command.option("--var", "KEY=VALUE", arguments.variables, "Set a variable of the file; also K8SLAB_VAR_key");
}

void take_cluster_as(const std::string& spelling, const Command& command, ClusterArguments& arguments) {
  command.optional(spelling, arguments.cluster,
                   "A cluster's file or name; else cluster.yaml, else the only cluster there is");
  take_file_options(command, arguments);
}

ClusterFile with_arguments(ClusterFile file, const ClusterArguments& arguments) {
  file.name = given_name(arguments);
  file.uri = arguments.uri;
  file.needs_pins = arguments.is_locked;
  for (const auto& assignment : arguments.variables) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("--var {0}: expected {0}=VALUE", assignment));
    const std::string key = assignment.substr(0, equals);
    const std::string value = assignment.substr(equals + 1);
    if (key.empty()) throw UsageError("--var: expected KEY=VALUE, and the key is empty");
    file.variables.emplace(key, value);
    if (file.variables.at(key) != value) throw UsageError(fmt::format("--var {} is given two values", key));
  }
  return file;
}

Target by_name(const std::string& name, const CommonArguments& arguments) {
  return located({lower(name), {default_host(arguments.uri)}}, arguments);
}

std::optional<std::string> cluster_of_node(const std::string& node) {
  Strings owners;
  for (const auto& name : ClusterFolder::list()) {
    const auto record = node.starts_with(name + "-") ? ClusterFolder(name).readable_record() : std::nullopt;
    if (record && record->has_domain(node)) owners.push_back(name);
  }
  return owners.size() == 1 ? std::optional(owners.front()) : std::nullopt;
}

bool names_a_file(const std::string& given) {
  // No cluster's name holds a dot or a slash.
  if (given.find_first_of("./") != std::string::npos) return true;
  return fs::is_regular_file(given) && !fs::exists(ClusterFolder(lower(given)).path());
}

Target the_only_cluster(const CommonArguments& arguments) {
  const auto targets = all_clusters(arguments);
  if (targets.size() == 1) return targets.front();
  if (targets.empty()) throw Error("there is no cluster, and no cluster.yaml here", "`k8slab up` makes one.");
  Strings names;
  for (const auto& target : targets) names.push_back(target.name);
  throw UsageError("there are several clusters: " + join(names, ", "), "Name one; `--help` shows where.");
}

}  // namespace

void take_file(const Command& command, ClusterArguments& arguments) {
  command.optional("FILE", arguments.cluster, "The cluster file; cluster.yaml by default");
  take_file_options(command, arguments);
}

void take_cluster(const Command& command, ClusterArguments& arguments) {
  take_cluster_as("CLUSTER", command, arguments);
}

void take_cluster_option(const Command& command, ClusterArguments& arguments) {
  take_cluster_as("-c,--cluster", command, arguments);
}

void take_locked(const Command& command, ClusterArguments& arguments) {
  command.flag("--locked", arguments.is_locked, "Refuse any download that k8slab.lock does not pin");
}

void take_node(const Command& command, NodeArguments& arguments) {
  command.required("NODE", arguments.node, "A node's name, with or without the cluster's in front");
  take_cluster_option(command, arguments);
}

std::string given_name(const ClusterArguments& arguments) {
  if (!arguments.cluster.empty() || !arguments.name.empty()) return arguments.name;
  return environment("K8SLAB_CLUSTER").value_or("");
}

bool has_file(const ClusterArguments& arguments) {
  return !arguments.cluster.empty() || fs::exists(default_file);
}

ClusterFile select_file(const ClusterArguments& arguments) {
  return with_arguments(ClusterFile::read(arguments.cluster.empty() ? default_file : arguments.cluster), arguments);
}

ClusterFile select_file_or_default(const ClusterArguments& arguments) {
  return has_file(arguments) ? select_file(arguments) : with_arguments({default_file, "name: lab\n"}, arguments);
}

ClusterFile select_file_or_default(const ClusterArguments& arguments, Reporter& reporter) {
  if (!has_file(arguments))
    reporter.note("there is no cluster.yaml here, so this is the default cluster; `k8slab init` writes a file to edit");
  return select_file_or_default(arguments);
}

Target target_of(const ClusterFile& file, const ClusterArguments& arguments) {
  const Cluster cluster = identify(file);
  return located({cluster.name, cluster.hosts}, arguments);
}

Target located(Target target, const CommonArguments& arguments) {
  const ClusterFolder folder(target.name);
  if (!arguments.uri.empty()) return target;
  try {
    if (const auto record = folder.record()) target.hosts = record->hosts;
  } catch (const Error&) {
    // `down` must work with a damaged folder; a command that needs the keys says what is wrong with it.
    return target;
  }
  return target;
}

Selection selection_of(const ClusterArguments& arguments, const std::string& node) {
  const std::string name = given_name(arguments);
  const bool is_by_name = !arguments.cluster.empty() && !names_a_file(arguments.cluster);
  if (is_by_name && !name.empty() && lower(name) != lower(arguments.cluster)) {
    throw UsageError(fmt::format("two clusters are named: {}, and {} by --name", arguments.cluster, name),
                     "Name one. --name goes with a file, and replaces the name in it.");
  }
  const bool is_by_node = arguments.cluster.empty() && name.empty() && arguments.variables.empty();
  if (const auto owner = is_by_node ? cluster_of_node(lower(node)) : std::nullopt)
    return {by_name(*owner, arguments), true};
  if (!is_by_name && has_file(arguments)) {
    const ClusterFile file = select_file(arguments);
    return {target_of(file, arguments), !name.empty(), file};
  }
  if (!arguments.variables.empty())
    throw UsageError("--var sets a variable of a cluster file, and no file is read here",
                     "Name the file, or leave --var out.");
  if (is_by_name) return {by_name(arguments.cluster, arguments), true};
  if (!name.empty()) return {by_name(name, arguments), true};
  return {the_only_cluster(arguments), false};
}

Target select_cluster(const ClusterArguments& arguments, const std::string& node) {
  return selection_of(arguments, node).target;
}

std::vector<Target> all_clusters(const CommonArguments& arguments) {
  std::set<std::string> names;
  if (arguments.uri.empty()) std::ranges::copy(ClusterFolder::list(), std::inserter(names, names.end()));
  try {
    names.merge(clusters_on(Hypervisor(default_host(arguments.uri))));
  } catch (const Error&) {
    // A workstation may have no libvirt of its own, and all of its clusters elsewhere.
    if (names.empty()) throw;
  }
  std::vector<Target> targets;
  targets.reserve(names.size());
  for (const auto& name : names) targets.push_back(by_name(name, arguments));
  return targets;
}

}  // namespace k8slab
