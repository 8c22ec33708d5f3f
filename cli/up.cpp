#include "up/up.h"

#include <fmt/format.h>

#include "access/ports.h"
#include "cli/commands.h"
#include "cli/from.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

struct UpArguments : FromArguments {
  Strings rebuild;
  bool lock = false;
};

void take_rebuild(const Command& command, UpArguments& arguments) {
  command.option("--rebuild", "NODE", arguments.rebuild, "Make this node anew; its extra disks stay");
}

Request up_request(const UpArguments& arguments, Reporter& reporter) {
  if (means_a_clone(arguments) && (arguments.lock || !arguments.rebuild.empty()))
    throw UsageError("--lock and --rebuild are not for a clone, which has the nodes of its snapshot");
  if (arguments.lock && arguments.is_locked)
    throw UsageError("--lock writes the pins that --locked holds to", "Leave one of them out.");
  Request request = request_of(arguments, reporter);
  request.rebuild = arguments.rebuild;
  request.writes_lock = arguments.lock;
  if (request.file) request.file->ignore_lock = arguments.lock;
  return request;
}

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
  const Json& cluster = result.cluster;
  const std::string name = cluster.at("name");
  const std::string origin = cluster.contains("cloneOf") ? "a clone of " + text_at(cluster, "/cloneOf") + ", "
                             : result.is_from_cache      ? "from the cache, "
                                                         : "";
  print(fmt::format("{} is {}: Kubernetes {} on {}, {}{}{}\n", name, result.is_ready ? "Ready" : "up",
                    text_at(cluster, "/kubernetes/version"), text_at(cluster, "/image"), origin,
                    result.changes.empty() ? "with nothing to change, in " : "in ", format_duration(took)));
  print_nodes(cluster);
  print_ports(describe_ports(ClusterFolder(name)));
  if (!result.changes.empty()) {
    std::vector<Strings> rows{{"PHASE", "TIME"}};
    for (const auto& timing : result.phases) rows.push_back({timing.name, format_duration(timing.took)});
    print("");
    print(table(rows));
  }
  if (result.tunnelled) {
    print(
        fmt::format("\nThe nodes are behind the hypervisor. To reach the API:\n  k8slab forward -c {0} &\n"
                    "  k8slab kubeconfig {0} --server https://127.0.0.1:{1} --merge",
                    name, api_port));
    return;
  }
  print(
      fmt::format("\nTo use it:\n  export KUBECONFIG={}\n  kubectl get nodes\nOr add it to your own kubeconfig: k8slab "
                  "kubeconfig {} --merge",
                  shell_quote(ClusterFolder(name).kubeconfig().string()), name));
}

int up_command(const UpArguments& arguments, Reporter& reporter) {
  const auto start = Clock::now();
  const Request request = up_request(arguments, reporter);
  confirm_request(request, arguments);
  const UpResult result = up(request, reporter);
  if (!arguments.json) {
    print_summary(result, since(start));
    return 0;
  }
  Json json = result.cluster;
  json.update({{"kubeconfig", ClusterFolder(text_at(json, "/name")).kubeconfig()},
               {"ports", describe_ports(ClusterFolder(text_at(json, "/name")))},
               {"changes", to_json(result.changes)},
               {"fromCache", result.is_from_cache},
               {"seconds", seconds(since(start))}});
  for (const auto& timing : result.phases)
    json["phases"].push_back({{"name", timing.name}, {"seconds", seconds(timing.took)}});
  print_json(json);
  return 0;
}

int plan_command(const UpArguments& arguments, Reporter& reporter) {
  const Request request = up_request(arguments, reporter);
  if (!request.export_file.empty())
    throw UsageError("`plan` cannot read an export",
                     "Import it with `k8slab snapshot import`, and name CLUSTER/SNAPSHOT.");
  const UpResult result = plan_up(request, reporter);
  std::vector<Strings> rows;
  for (const auto& change : result.changes) {
    rows.push_back({change.action, change.subject, change.detail + (change.destroys_data ? " (destroys data)" : "")});
    for (const auto& image : result.images.contains(change.subject) ? result.images.at(change.subject) : Strings())
      rows.push_back({"", "", "image " + image});
  }
  const std::string name = text_at(result.cluster, "/name");
  const std::string software = software_of(result.cluster);
  print_result(
      arguments.json,
      {{"name", name}, {"changes", to_json(result.changes)}, {"cluster", result.cluster}, {"images", result.images}},
      rows.empty()       ? name + " matches its file; there is nothing to change"
      : software.empty() ? table(rows)
                         : fmt::format("{}: {}\n\n{}", name, software, table(rows)));
  return 0;
}

}  // namespace

void add_up_command(CommandLine& line) {
  auto [command, arguments] = line.add("up", "Make the cluster match its file, and wait until it is Ready", up_command,
                                       "cluster.yaml --var workers=3");
  take_from(command, arguments);
  take_file(command, arguments);
  take_running_flags(command, arguments);
  take_rebuild(command, arguments);
  command.flag("--lock", arguments.lock, "Pin every version and digest in k8slab.lock, beside the file");
  command.hint_when_interrupted += " If you no longer want the cluster, run `k8slab down`.";
}

void add_plan_command(CommandLine& line) {
  auto [command, arguments] = line.add("plan", "Show what `up` would do, and change nothing", plan_command);
  take_from(command, arguments);
  take_file(command, arguments);
  take_rebuild(command, arguments);
}

}  // namespace k8slab
