#include "cli/status.h"

#include <fmt/format.h>

#include "access/ports.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "nodes/faults.h"
#include "nodes/watch.h"
#include "state/lifetime.h"

namespace k8slab {
namespace {

Json describe_disks(const Mark& mark) {
  Json disks = Json::array();
  for (const auto& disk : node_record(mark).disks) {
    disks.push_back({{"name", disk.name},
                     {"sizeBytes", disk.size},
                     {"bus", disk.bus.empty() ? "virtio" : disk.bus},
                     {"serial", disk.serial()},
                     {"path", disk.stable_path()},
                     {"mount", disk.mount}});
  }
  return disks;
}

Json describe_resumption(const Instance& instance) {
  const auto& resumption = instance.hypervisor->domain(instance.domain)->resumption;
  if (!resumption) return nullptr;
  if (resumption->is_mapped()) return {{"memory", "mapped"}, {"reason", nullptr}};
  return {{"memory", "copied"}, {"reason", resumption->reason_for_copy}};
}

int status_command(const ClusterArguments& arguments, Reporter& reporter) {
  print_status(select_cluster(arguments), arguments.json, reporter);
  return 0;
}

}  // namespace

void print_status(const Target& target, bool as_json, Reporter& reporter) {
  const ExistingCluster cluster(target);
  const bool has_keys = cluster.has_keys();
  const auto readiness = readiness_of(cluster);
  try {
    if (has_keys) cluster.folder.secrets();
  } catch (const Damaged& error) {
    reporter.warn(error.message + ", so the API cannot be asked. " + error.hint);
  }
  const bool several_hosts = cluster.hypervisors.size() > 1;
  const std::string endpoint = api_endpoint(cluster.api_address()).https_url();

  Json nodes = Json::array();
  std::vector<Strings> rows{{"NODE", "ROLE", "STATE", "ADDRESS", "READY", several_hosts ? "HOST" : "", "FAULTS"}};
  bool any_fault = false;
  Strings remarks;
  for (const auto& instance : cluster.instances) {
    const auto& [node, domain, hypervisor, power, mark] = instance;
    const auto panic = last_panic(instance);
    if (panic) remarks.push_back(node.name + ": " + panic->description());
    if (panic && panic->is_stuck) remarks.push_back(advice_after_panic(instance));
    if (power == Power::off && faults_of(mark, power).empty()) {
      const std::string advice = node.name + " is stopped. " + advice_to_start(cluster, instance);
      if (&instance == &cluster.instances.front() || cluster.instances.front().power != Power::off)
        remarks.push_back(advice);
    }
    // The API takes most of a minute to notice that a node is off.
    Json ready;
    if (node.in_kubernetes() && (power != Power::running || !readiness.empty())) {
      ready = power == Power::running && !(panic && panic->is_stuck) && readiness.contains(node.name) &&
              readiness.at(node.name);
    }
    Strings addresses{node.address().str()};
    for (const auto& entry : mark.reservations) {
      if (entry.address != node.address()) addresses.push_back(entry.address.str());
    }
    nodes.push_back({{"name", node.name},
                     {"domain", domain},
                     {"role", to_string(node.role)},
                     {"state", to_string(power)},
                     {"addresses", addresses},
                     {"ready", ready},
                     {"host", hypervisor->host.name},
                     {"disks", describe_disks(mark)},
                     {"resumed", describe_resumption(instance)},
                     {"faults", faults_of(mark, power)},
                     {"panic", panic ? Json(panic->line) : Json()}});
    any_fault = any_fault || !faults_of(mark, power).empty();
    const char* shown = !node.in_kubernetes() ? "-" : ready.is_null() ? "unknown" : ready == true ? "yes" : "no";
    rows.push_back({node.name, to_string(node.role), to_string(power), join(addresses, ","), shown,
                    several_hosts ? hypervisor->host.name : "", join(faults_of(mark, power), ", ")});
  }
  if (!any_fault) rows.front().back().clear();
  const std::string expires = lifetime_of(cluster.hypervisors, cluster.folder.cluster()).expires;
  const std::string source = cluster.clone() ? cluster.clone()->source : "";
  const Json ports = has_keys ? describe_ports(cluster.folder) : Json::array();
  const std::string registry = has_keys ? registry_on_this_machine(cluster.folder) : "";
  if (as_json) {
    print_json({{"name", cluster.folder.cluster()},
                {"distro", cluster.traits().name},
                {"kubernetes", {{"version", cluster.record().kubernetes_version()}, {"endpoint", endpoint}}},
                {"cloneOf", source.empty() ? Json() : Json(source)},
                {"expires", expires.empty() ? Json() : Json(expires)},
                {"registry", registry.empty() ? Json() : Json(registry)},
                {"ports", ports},
                {"nodes", nodes}});
    return;
  }
  print(fmt::format("{}: Kubernetes {} ({}) at {}\n", cluster.folder.cluster(), cluster.record().kubernetes_version(),
                    cluster.traits().name, endpoint));
  print(table(rows));
  print_ports(ports);
  if (!remarks.empty()) print("\n" + join(remarks, "\n"));
  if (!source.empty())
    print("\nIt is a clone of " + source + ". Its nodes know each other by the original's addresses.");
  if (!expires.empty()) print("\nIt expires at " + expires + ", and `k8slab gc` then removes it.");
  if (!has_keys)
    print("\nThe cluster's keys are not in " + cluster.folder.path().string() + ", so its API cannot be asked.");
}

void add_status_command(CommandLine& line) {
  auto [command, arguments] = line.add("status", "Show each node's role, state, address and readiness", status_command);
  take_cluster(command, arguments);
}

}  // namespace k8slab
