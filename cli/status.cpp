#include <fmt/core.h>

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int status_command(const Options& options, Reporter& /*reporter*/) {
  const Lab lab(select_cluster(options));
  const auto readiness = readiness_of(lab);
  const bool several_hosts = lab.sites.size() > 1;
  const std::string endpoint = "https://" + Endpoint{lab.api_address().str(), api_port}.str();

  Json nodes = Json::array();
  std::vector<Strings> rows{{"NODE", "ROLE", "STATE", "ADDRESS", "READY", several_hosts ? "HOST" : ""}};
  for (const auto& [node, site, power, owner] : lab.members) {
    // The API takes most of a minute to notice that a node is off.
    Json ready;
    if (node.in_kubernetes() && (power != Power::running || !readiness.empty())) {
      ready = power == Power::running && readiness.contains(node.name) && readiness.at(node.name);
    }
    Strings addresses{node.address().str()};
    for (const auto& entry : owner.reservations) {
      if (entry.address != node.address()) addresses.push_back(entry.address.str());
    }
    nodes.push_back({{"name", node.name},
                     {"domain", node.domain},
                     {"role", to_string(node.role)},
                     {"state", to_string(power)},
                     {"addresses", addresses},
                     {"ready", ready},
                     {"host", node.host}});
    const char* shown = !node.in_kubernetes() ? "-" : ready.is_null() ? "unknown" : ready == true ? "yes" : "no";
    rows.push_back({node.name, to_string(node.role), to_string(power), join(addresses, ","), shown,
                    several_hosts ? node.host : ""});
  }
  if (options.json) {
    print_json({{"name", lab.folder.cluster()},
                {"distro", lab.fact("distro")},
                {"kubernetes", {{"version", lab.fact("kubernetes.version")}, {"endpoint", endpoint}}},
                {"nodes", nodes}});
    return 0;
  }
  print(fmt::format("{}: Kubernetes {} ({}) at {}\n", lab.folder.cluster(), lab.fact("kubernetes.version"),
                    lab.fact("distro"), endpoint));
  print_table(rows);
  if (!lab.has_keys())
    print("\nThe cluster's keys are not in " + lab.folder.path().string() + ", so its API cannot be asked.");
  return 0;
}

}  // namespace k8slab
