#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "lifecycle/faults.h"
#include "lifecycle/lifetime.h"

namespace k8slab {

int status_command(const Options& options, Reporter& /*reporter*/) {
  const Lab lab(select_cluster(options));
  const auto readiness = readiness_of(lab);
  const bool several_hosts = lab.sites.size() > 1;
  const std::string endpoint = api_endpoint(lab.api_address()).https_url();

  Json nodes = Json::array();
  std::vector<Strings> rows{{"NODE", "ROLE", "STATE", "ADDRESS", "READY", several_hosts ? "HOST" : "", "FAULTS"}};
  bool any_fault = false;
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
                     {"host", node.host},
                     {"faults", faults_of(owner, power)}});
    any_fault = any_fault || !faults_of(owner, power).empty();
    const char* shown = !node.in_kubernetes() ? "-" : ready.is_null() ? "unknown" : ready == true ? "yes" : "no";
    rows.push_back({node.name, to_string(node.role), to_string(power), join(addresses, ","), shown,
                    several_hosts ? node.host : "", join(faults_of(owner, power), ", ")});
  }
  if (!any_fault) rows.front().back().clear();
  const std::string expires = Lifetime::of(lab.sites, lab.folder.cluster()).expires;
  if (options.json) {
    print_json({{"name", lab.folder.cluster()},
                {"distro", lab.fact("distro")},
                {"kubernetes", {{"version", lab.fact("kubernetes.version")}, {"endpoint", endpoint}}},
                {"expires", expires.empty() ? Json() : Json(expires)},
                {"nodes", nodes}});
    return 0;
  }
  print(fmt::format("{}: Kubernetes {} ({}) at {}\n", lab.folder.cluster(), lab.fact("kubernetes.version"),
                    lab.fact("distro"), endpoint));
  print(table(rows));
  if (!expires.empty()) print("\nIt expires at " + expires + ", and `k8slab gc` then removes it.");
  if (!lab.has_keys())
    print("\nThe cluster's keys are not in " + lab.folder.path().string() + ", so its API cannot be asked.");
  return 0;
}

}  // namespace k8slab
