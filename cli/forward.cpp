#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

struct Forwarding {
  std::string name;
  int local_port;
  Ip address;
  int port;
  const Hypervisor* hypervisor;
};

Forwarding parse_forwarding(const std::string& text, const ExistingCluster& cluster) {
  const auto port = parse_port(text);
  if (!port) throw UsageError(fmt::format("\"{}\": expected [LOCAL_PORT:]api or [LOCAL_PORT:]NODE:PORT", text));
  if (port->node.empty())
    return {"the API", port->local.port, cluster.api_address(), port->port, cluster.instances.front().hypervisor};
  const Instance& instance = cluster.instance(port->node);
  return {instance.guest.name, port->local.port, instance.guest.address(), port->port, instance.hypervisor};
}

}  // namespace

int forward_command(const Options& options, Reporter& reporter) {
  const ExistingCluster cluster(select_cluster(options));
  allow_many_connections();
  std::list<Forwarder> forwarders;
  Json opened;
  for (const auto& text : options.rest.empty() ? Strings{"api"} : options.rest) {
    const Forwarding wanted = parse_forwarding(text, cluster);
    const Endpoint target{wanted.address.str(), wanted.port};
    const Endpoint local = forwarders
                               .emplace_back(Listener({options.address, wanted.local_port}), target,
                                             wanted.hypervisor->router.jump_for(wanted.address))
                               .local();
    opened.push_back({{"address", local.host}, {"port", local.port}, {"target", target.str()}});
    if (!options.json) print(fmt::format("{} -> {} ({})", local.str(), target.str(), wanted.name));
    if (wanted.address == cluster.api_address() && wanted.port == api_port) {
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
