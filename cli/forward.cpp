#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "access/ports.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

struct ForwardArguments : ClusterArguments {
  Strings ports{"api"};
  std::string address = "127.0.0.1";
};

int forward_command(const ForwardArguments& arguments, Reporter& reporter) {
  const ExistingCluster cluster(select_cluster(arguments));
  allow_many_connections();
  std::list<Forwarder> forwarders;
  Json opened;
  for (const auto& text : arguments.ports) {
    const auto wanted = parse_port(text, "", arguments.address);
    if (!wanted) throw UsageError(fmt::format("\"{}\": expected [LOCAL_PORT:]api or [LOCAL_PORT:]NODE:PORT", text));
    const Instance& instance = wanted->node.empty() ? cluster.instances.front() : cluster.instance(wanted->node);
    const KeptPort route = route_to(*wanted, instance);
    const Endpoint local = forwarders.emplace_back(Listener(wanted->local), route.target, route.jump).local();
    opened.push_back({{"address", local.host}, {"port", local.port}, {"target", route.target.str()}});
    const std::string name = wanted->node.empty() ? "the API" : instance.guest.name;
    if (!arguments.json) print(fmt::format("{} -> {} ({})", local.str(), route.target.str(), name));
    if (route.target.str() == api_endpoint(cluster.api_address()).str()) {
      reporter.note(fmt::format("for kubectl: k8slab kubeconfig {} --server https://{} --merge",
                                cluster.folder.cluster(), local.str()));
    }
  }
  if (arguments.json) print(opened.dump());
  std::fflush(stdout);
  try {
    while (true) sleep_for(std::chrono::hours(1));
  } catch (const Cancelled&) {
    return 130;
  }
}

}  // namespace

void add_forward_command(CommandLine& line) {
  auto [command, arguments] = line.add("forward", "Expose the API or a node's port on this machine, until interrupted",
                                       forward_command, "api 8080:worker-0:30080");
  take_cluster_option(command, arguments);
  command.optional("PORTS", arguments.ports, "Each is [LOCAL_PORT:]api or [LOCAL_PORT:]NODE:PORT; api by default");
  command.optional("--address", arguments.address, "The address to listen on")->capture_default_str();
}

}  // namespace k8slab
