#include <algorithm>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

Json summarise(const Target& target, Reporter& reporter) {
  Strings uris;
  for (const auto& host : target.hosts) uris.push_back(host.uri);
  Json summary{{"name", target.name}, {"state", "unreachable"}, {"nodes", 0},
               {"distro", ""},        {"kubernetes", ""},       {"uris", uris}};
  try {
    Hypervisors hypervisors = connect_to(target.hosts);
    const auto instances = instances_of(hypervisors, target.name);
    const std::size_t running = std::ranges::count(instances, Power::running, &Instance::power);
    const auto marks = marks_of(hypervisors, target.name);
    const bool is_imported = !marks.empty() && marks.front().is_imported();
    summary["state"] = is_imported                   ? "imported"
                       : instances.empty()           ? "no machines"
                       : running == instances.size() ? "running"
                       : running == 0                ? "stopped"
                                                     : "partly running";
    summary["nodes"] = instances.size();
    if (!instances.empty())
      summary.update({{"distro", instances.front().mark.fact("distro")},
                      {"kubernetes", instances.front().mark.fact("kubernetes.version")}});
  } catch (const Error& error) {
    reporter.warn(target.name + ": " + error.message);
  }
  return summary;
}

int list_command(const CommonArguments& arguments, Reporter& reporter) {
  Json clusters = Json::array();
  std::vector<Strings> rows{{"CLUSTER", "STATE", "NODES", "DISTRO", "KUBERNETES", "URI"}};
  for (const auto& target : all_clusters(arguments)) {
    const Json& it = clusters.emplace_back(summarise(target, reporter));
    rows.push_back(
        {it["name"], it["state"], it["nodes"].dump(), it["distro"], it["kubernetes"], join(it["uris"], " ")});
  }
  print_result(arguments.json, clusters,
               clusters.empty() ? "there are no clusters; `k8slab up` makes one" : table(rows));
  return 0;
}

}  // namespace

void add_list_command(CommandLine& line) {
  line.add("list", "List the clusters", list_command);
}

}  // namespace k8slab
