#include "state/existing_cluster.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/ssh/keys.h"
#include "bootstrap/talos/credentials.h"
#include "core/log.h"
#include "kube/readiness.h"

namespace k8slab {

ExistingCluster::ExistingCluster(const std::string& name, Hypervisors connected)
    : folder(name), hypervisors(std::move(connected)) {
  find_instances();
}

ExistingCluster::ExistingCluster(const Target& target) : ExistingCluster(target.name, connect_to(target.hosts)) {
  expect_nodes();
}

ExistingCluster::ExistingCluster(const Target& target, Reporter& reporter)
    : ExistingCluster(target.name, connect_to(target.hosts)) {
  lock(reporter);
  expect_nodes();
  folder.expect_no_other(instances.front().mark.id, "Nothing was changed. Use the K8SLAB_HOME that it was made with.");
}

void ExistingCluster::lock(Reporter& reporter) {
  lock_.emplace(folder, hypervisors, reporter);
  find_instances();
}

void ExistingCluster::look() {
  for (auto& hypervisor : hypervisors) hypervisor.look();
  find_instances();
}

void ExistingCluster::find_instances() {
  instances = instances_of(hypervisors, name());
  find_pools(hypervisors, name());
}

void ExistingCluster::expect_nodes() const {
  refuse_imported(marks_of(hypervisors, name()));
  if (instances.empty()) throw no_such_cluster(hypervisors, name());
}

const Instance& ExistingCluster::instance(const std::string& name) const {
  Strings names;
  for (const auto& instance : instances) {
    if (is_name_of(name, instance.guest, instance.domain, folder.cluster())) return instance;
    names.push_back(instance.guest.name);
  }
  throw UsageError(fmt::format("the cluster {} has no node {}; {}", folder.cluster(), name, suggest(name, names)));
}

bool ExistingCluster::has_keys() const {
  return folder.id() == instances.front().mark.id;
}

void ExistingCluster::expect_keys() const {
  if (has_keys()) return;
  folder.expect_no_other(instances.front().mark.id, "Use the K8SLAB_HOME that it was made with.");
  folder.expect_record();
}

Ip ExistingCluster::api_address() const {
  return instances.front().mark.api.value_or(Ip());
}

bool ExistingCluster::is_tunnelled() const {
  return !instances.front().hypervisor->router.jump_for(api_address()).empty();
}

KubeClient ExistingCluster::api(Duration patience) const {
  expect_keys();
  const Secrets secrets = folder.secrets();
  // A clone's certificate has the address of the original.
  return {api_endpoint(clone().value_or(Descent()).inner_api.value_or(api_address())).https_url(),
          instances.front().hypervisor->router.reach(api_address(), api_port), stored_admin(secrets), patience};
}

Deadlines ExistingCluster::deadlines(std::optional<Duration> chosen) const {
  const bool is_any_emulated =
      std::ranges::any_of(instances, [](const Instance& instance) { return instance.record().accel == Accel::tcg; });
  return {deadline_factor(is_any_emulated ? Accel::tcg : Accel::kvm), chosen};
}

std::map<std::string, bool> readiness_of(const ExistingCluster& cluster) {
  std::map<std::string, bool> ready;
  const auto may_answer = [](const Instance& instance) {
    return instance.guest.is_control_plane() && instance.power == Power::running;
  };
  if (!cluster.has_keys() || std::ranges::none_of(cluster.instances, may_answer)) return ready;
  try {
    for (const auto& node : cluster.api(Duration(0)).list("/api/v1/nodes"))
      ready[text_at(node, "/metadata/name")] = !unmet_condition(node, "Ready");
  } catch (const Error& error) {
    log_debug(error.message);
  }
  return ready;
}

Error no_such_cluster(const Hypervisors& hypervisors, const std::string& name) {
  return Error(fmt::format("{} has no cluster named {}", hypervisors.front().host.uri, name),
               "`k8slab list` shows the clusters, and `k8slab up` makes one.");
}

void refuse_imported(const std::vector<Mark>& marks) {
  if (marks.empty() || !marks.front().is_imported) return;
  const std::string& name = marks.front().cluster;
  throw Error(name + " has only imported snapshots here, and no machines",
              fmt::format("`k8slab up --from {0}/SNAPSHOT --name NAME` makes a clone of one, and `k8slab down {0}` "
                          "removes them.",
                          name));
}

std::string advice_to_start(const ExistingCluster& cluster, const Instance& instance) {
  if (instance.has_lost_its_disk())
    return "It has no disk. `k8slab up` makes one, and `k8slab up --from SNAPSHOT` brings a snapshot back.";
  if (!cluster.is_formed()) return "The cluster is unfinished, and `k8slab up` carries on with it.";
  return "Start it with `k8slab start " + cluster.name() + "`.";
}

std::set<std::string> clusters_on(const Hypervisor& hypervisor) {
  std::set<std::string> names;
  for (const auto& domain : hypervisor.domains) {
    if (domain.mark) names.insert(domain.mark->cluster);
  }
  for (const auto& network : hypervisor.networks) {
    if (network.mark && !network.mark->cluster.starts_with(cache_prefix)) names.insert(network.mark->cluster);
  }
  return names;
}

}  // namespace k8slab
