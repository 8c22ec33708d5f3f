#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "core/tasks.h"
#include "nodes/ports.h"

namespace k8slab {

int forward_command(const Options& options, Reporter& reporter) {
  const ExistingCluster cluster(select_cluster(options));
  allow_many_connections();
  std::list<Forwarder> forwarders;
  Json opened;
  for (const auto& text : options.rest.empty() ? Strings{"api"} : options.rest) {
    const auto wanted = parse_port(text);
    if (!wanted) throw UsageError(fmt::format("\"{}\": expected [LOCAL_PORT:]api or [LOCAL_PORT:]NODE:PORT", text));
    const Instance& instance = wanted->node.empty() ? cluster.instances.front() : cluster.instance(wanted->node);
    const KeptPort route = route_to(*wanted, instance);
    const Endpoint local =
        forwarders.emplace_back(Listener({options.address, wanted->local.port}), route.target, route.jump).local();
    opened.push_back({{"address", local.host}, {"port", local.port}, {"target", route.target.str()}});
    const std::string name = wanted->node.empty() ? "the API" : instance.guest.name;
    if (!options.json) print(fmt::format("{} -> {} ({})", local.str(), route.target.str(), name));
    if (route.target.str() == api_endpoint(cluster.api_address()).str()) {
      reporter.note(fmt::format("for kubectl: k8slab kubeconfig {} --server https://{} --merge",
                                cluster.folder.cluster(), local.str()));
    }
  }
  if (options.json) print(opened.dump());
  std::fflush(stdout);
  try {
    while (true) sleep_for(std::chrono::hours(1));
  } catch (const Cancelled&) {
    return 130;
  }
}

}  // namespace k8slab
