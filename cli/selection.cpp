#include "cli/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/field.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

bool has_file(const Options& options) {
  return !options.cluster.empty() || fs::exists(default_file);
}

ClusterFile with_options(ClusterFile file, const Options& options) {
  file.name = options.name;
  file.uri = options.uri;
  file.ignore_lock = options.lock;
  for (const auto& assignment : options.variables) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("--var {0}: expected {0}=VALUE", assignment));
    file.variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return file;
}

/// A cluster is where its folder says that it is, unless --connect says otherwise.
Target located(Target target, const Options& options) {
  const ClusterFolder folder(target.name);
  if (!options.uri.empty()) return target;
  try {
    if (const auto record = folder.record()) target.hosts = record->hosts;
  } catch (const Error&) {
    // `down` must work with a damaged folder; a command that needs the keys says what is wrong with it.
    return target;
  }
  return target;
}

Target by_name(const std::string& name, const Options& options) {
  return located({lower(name), {default_host(options.uri)}}, options);
}

std::optional<std::string> cluster_of_node(const std::string& node) {
  Strings owners;
  for (const auto& name : ClusterFolder::list()) {
    const auto is_it = [&](const Json& entry) { return text_at(entry, "/domain") == node; };
    const auto record = node.starts_with(name + "-") ? ClusterFolder(name).readable_record() : std::nullopt;
    if (record && std::ranges::any_of(field_at(record->cluster, "/nodes"), is_it)) owners.push_back(name);
  }
  return owners.size() == 1 ? std::optional(owners.front()) : std::nullopt;
}

}  // namespace

ClusterFile select_file(const Options& options) {
  return with_options(ClusterFile::read(options.cluster.empty() ? default_file : options.cluster), options);
}

ClusterFile select_file_or_default(const Options& options) {
  return has_file(options) ? select_file(options) : with_options({default_file, "name: lab\n"}, options);
}

ClusterFile select_file_or_default(const Options& options, Reporter& reporter) {
  if (!has_file(options))
    reporter.note("there is no cluster.yaml here, so this is the default cluster; `k8slab init` writes a file to edit");
  return select_file_or_default(options);
}

Target target_of(const ClusterFile& file, const Options& options) {
  const Cluster cluster = identify(file);
  return located({cluster.name, cluster.hosts}, options);
}

Target select_cluster(const Options& options) {
  const std::string& given = options.cluster;
  // No cluster's name holds a dot or a slash.
  if (given.find_first_of("./") != std::string::npos) return target_of(select_file(options), options);
  if (!given.empty())
    return fs::is_regular_file(given) && !fs::exists(ClusterFolder(lower(given)).path())
               ? target_of(select_file(options), options)
               : by_name(given, options);
  if (const auto mark = options.name.empty()
                            ? cluster_of_node(lower(options.nodes.empty() ? options.node : options.nodes.front()))
                            : std::nullopt)
    return by_name(*mark, options);
  if (fs::exists(default_file)) return target_of(select_file(options), options);
  if (!options.name.empty()) return by_name(options.name, options);

  const auto targets = all_clusters(options);
  if (targets.size() == 1) return targets.front();
  if (targets.empty()) throw Error("there is no cluster, and no cluster.yaml here", "`k8slab up` makes one.");
  Strings names;
  for (const auto& target : targets) names.push_back(target.name);
  throw UsageError("there are several clusters: " + join(names, ", "), "Name one; `--help` shows where.");
}

std::optional<CloneRequest> select_clone(const Options& options) {
  const auto slash = options.snapshot.find('/');
  if (slash == std::string::npos) return std::nullopt;
  const std::string source = lower(options.snapshot.substr(0, slash));
  CloneRequest request{.snapshot = snapshot_name(options.snapshot.substr(slash + 1)), .name = lower(options.name)};
  if (!is_dns_label(source)) throw UsageError("--from: expected SNAPSHOT or CLUSTER/SNAPSHOT, such as lab/clean");
  if (!request.name.empty() && !is_dns_label(request.name))
    throw UsageError(fmt::format("--name: expected letters, digits and inner hyphens, got \"{}\"", options.name));
  if (request.name == source) {
    throw UsageError("a clone needs another name than " + source,
                     fmt::format("To return {} itself to the snapshot, use --from {}.", source, request.snapshot));
  }
  std::vector<Host> hosts{default_host(options.uri)};
  if (has_file(options)) {
    Options unnamed = options;
    unnamed.name.clear();
    const ClusterFile file = select_file(unnamed);
    if (const Cluster named = identify(file); !options.cluster.empty() || named.name == source) {
      request.file = file;
      hosts = named.hosts;
    }
  }
  request.source = located({source, hosts}, options);
  return request;
}

std::vector<Target> all_clusters(const Options& options) {
  std::set<std::string> names;
  if (options.uri.empty()) std::ranges::copy(ClusterFolder::list(), std::inserter(names, names.end()));
  try {
    names.merge(clusters_on(Hypervisor(default_host(options.uri))));
  } catch (const Error&) {
    // A workstation may have no libvirt of its own, and all of its clusters elsewhere.
    if (names.empty()) throw;
  }
  std::vector<Target> targets;
  targets.reserve(names.size());
  for (const auto& name : names) targets.push_back(by_name(name, options));
  return targets;
}

}  // namespace k8slab
