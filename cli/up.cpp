#include "up/up.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

Json to_json(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const auto& change : changes) {
    list.push_back({{"action", change.action},
                    {"subject", change.subject},
                    {"detail", change.detail},
                    {"destroysData", change.destroys_data}});
  }
  return list;
}

void print_summary(const UpResult& result, Duration took) {
  const Cluster& cluster = result.cluster;
  const bool ready = cluster.kubernetes.cni.name != "none";
  print(fmt::format("{} is {}: Kubernetes {} on {}, {}{}\n", cluster.name, ready ? "Ready" : "up",
                    cluster.kubernetes.version.str(), printable_url(cluster.image_name),
                    result.changes.empty() ? "with nothing to change, in " : "in ", format_duration(took)));
  print_nodes(cluster);
  if (!result.changes.empty()) {
    std::vector<Strings> rows{{"PHASE", "TIME"}};
    for (const auto& timing : result.phases.timings()) rows.push_back({timing.name, format_duration(timing.took)});
    print("");
    print(table(rows));
  }
  if (result.tunnelled) {
    print(
        fmt::format("\nThe nodes are behind the hypervisor. To reach the API:\n  k8slab forward -c {0} &\n"
                    "  k8slab kubeconfig {0} --server https://127.0.0.1:{1} --merge",
                    cluster.name, api_port));
    return;
  }
  print(
      fmt::format("\nTo use it:\n  export KUBECONFIG={}\n  kubectl get nodes\nOr add it to your own kubeconfig: k8slab "
                  "kubeconfig {} --merge",
                  shell_quote(ClusterFolder(cluster.name).kubeconfig().string()), cluster.name));
}

}  // namespace

int up_command(const Options& options, Reporter& reporter) {
  const auto start = Clock::now();
  const UpResult result =
      up(select_file_or_default(options, reporter),
         {options.timeout, options.rebuild, options.lock,
          options.snapshot.empty() ? "" : snapshot_name(options.snapshot), ask_unless_told(options)},
         reporter);
  if (!options.json) {
    print_summary(result, since(start));
    return 0;
  }
  Json json = describe(result.cluster);
  json.update({{"kubeconfig", ClusterFolder(result.cluster.name).kubeconfig()},
               {"changes", to_json(result.changes)},
               {"seconds", seconds(since(start))}});
  for (const auto& timing : result.phases.timings())
    json["phases"].push_back({{"name", timing.name}, {"seconds", seconds(timing.took)}});
  print_json(json);
  return 0;
}

int plan_command(const Options& options, Reporter& reporter) {
  const UpResult result = plan_up(select_file_or_default(options, reporter), {.rebuild = options.rebuild}, reporter);
  std::vector<Strings> rows;
  for (const auto& change : result.changes)
    rows.push_back({change.action, change.subject, change.detail + (change.destroys_data ? " (destroys data)" : "")});
  if (options.json) {
    print_json({{"name", result.cluster.name}, {"changes", to_json(result.changes)}});
  } else if (rows.empty()) {
    print(result.cluster.name + " matches its file; there is nothing to change");
  } else {
    print(table(rows));
  }
  return 0;
}

}  // namespace k8slab
