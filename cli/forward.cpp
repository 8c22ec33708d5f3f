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
  const auto malformed = [&] {
    return UsageError(fmt::format("\"{}\": expected [LOCAL_PORT:]api or [LOCAL_PORT:]NODE:PORT", text));
  };
  const auto port = [&](const std::string& word) {
    const auto number = parse_unsigned(word);
    if (!number || *number > 65535) throw malformed();
    return static_cast<int>(*number);
  };
  Strings parts = split(lower(text), ':');
  if (parts.back() == "api") parts.push_back(std::to_string(api_port));
  if (parts.size() == 2) parts.insert(parts.begin(), parts.back());
  if (parts.size() != 3) throw malformed();
  if (parts[1] == "api")
    return {"the API", port(parts[0]), cluster.api_address(), port(parts[2]), cluster.instances.front().hypervisor};
  const Instance& instance = cluster.instance(parts[1]);
  return {instance.guest.name, port(parts[0]), instance.guest.address(), port(parts[2]), instance.hypervisor};
}

}  // namespace

int forward_command(const Options& options, Reporter& reporter) {
  const ExistingCluster cluster(select_cluster(options));
  std::list<Forwarder> forwarders;
  Json opened;
  for (const auto& text : options.rest.empty() ? Strings{"api"} : options.rest) {
    const Forwarding wanted = parse_forwarding(text, cluster);
    const Endpoint target{wanted.address.str(), wanted.port};
    const Endpoint local = forwarders
                               .emplace_back(Endpoint{options.address, wanted.local_port}, target,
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
