#include <algorithm>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "virt/held_memory.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

std::string state_of(const ExistingCluster& cluster) {
  const auto marks = marks_of(cluster.hypervisors, cluster.name());
  if (!marks.empty() && marks.front().is_imported) return "imported";
  if (cluster.instances.empty()) return "no machines";
  const std::size_t running = std::ranges::count(cluster.instances, Power::running, &Instance::power);
  if (running == cluster.instances.size()) return "running";
  if (running > 0) return "partly running";
  if (!std::ranges::all_of(cluster.instances, &Instance::has_lost_its_disk)) return "stopped";
  const auto is_saved = [&](const std::string& volume) {
    return volume.starts_with(snapshot_prefix(marks.front().id));
  };
  return std::ranges::any_of(cluster.instances.front().pool().names(), is_saved) ? "only snapshots" : "unfinished";
}

Bytes memory_held_by(const ExistingCluster& cluster) {
  Bytes total = 0;
  for (const auto& instance : cluster.instances) {
    if (instance.power == Power::off) continue;
    const HeldMemory held = held_memory(instance.connection(), instance.domain);
    total += held.own.value_or(held.resident);
  }
  return total;
}

Json summarise(const Target& target, Reporter& reporter) {
  Strings uris;
  for (const auto& host : target.hosts) uris.push_back(host.uri);
  Json summary{{"name", target.name}, {"state", "unreachable"}, {"nodes", 0},      {"distro", ""},
               {"kubernetes", ""},    {"uris", uris},           {"memoryBytes", 0}};
  try {
    const ExistingCluster cluster(target.name, connect_to(target.hosts));
    summary.update(
        {{"state", state_of(cluster)}, {"nodes", cluster.instances.size()}, {"memoryBytes", memory_held_by(cluster)}});
    if (cluster.instances.empty()) return summary;
    summary.update({{"distro", cluster.traits().name}, {"kubernetes", cluster.record().kubernetes_version()}});
  } catch (const Error& error) {
    reporter.warn(target.name + ": " + error.message);
  }
  return summary;
}

int list_command(const CommonArguments& arguments, Reporter& reporter) {
  Json clusters = Json::array();
  std::vector<Strings> rows{{"CLUSTER", "STATE", "NODES", "DISTRO", "KUBERNETES", "URI", "MEMORY"}};
  for (const auto& target : all_clusters(arguments)) {
    const Json& it = clusters.emplace_back(summarise(target, reporter));
    rows.push_back({it["name"], it["state"], it["nodes"].dump(), it["distro"], it["kubernetes"], join(it["uris"], " "),
                    it["memoryBytes"] == 0 ? "-" : format_size(it["memoryBytes"])});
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
