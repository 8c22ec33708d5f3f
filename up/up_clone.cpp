#include "up/up_clone.h"

#include <fmt/format.h>

#include "clones/clone.h"
#include "clones/folder.h"
#include "core/folders.h"
#include "images/logins.h"
#include "nodes/context.h"
#include "nodes/power.h"
#include "plan/clone_plan.h"
#include "plan/marks.h"
#include "playbooks/ansible.h"
#include "state/port_keeper.h"
#include "up/observe.h"
#include "up/rollout.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

Cluster resolve_as(const Origin& origin, ClusterFile file) {
  const Mark& first = origin.nodes.front();
  file.name = origin.name;
  file.running = running_in(first);
  const Cluster provisional = resolve(file);
  HostFacts held;
  for (const auto& network : provisional.networks) {
    NetworkFacts& facts = held[network.name] = {network.cidr, network.gateway};
    if (network.name == origin.main_network().name) facts.held_vip = Ip::parse(first.fact("kubernetes.vip"));
    if (!network.subnet_is_open || !origin.networks.contains(network.name)) continue;
    const Mark mark{.facts = origin.networks.at(network.name)};
    facts.cidr = Cidr::parse(split(mark.fact("cidr"), ',').front()).value_or(network.cidr);
    facts.gateway = Ip::parse(mark.fact("gateway")).value_or(network.gateway);
  }
  for (const auto& mark : origin.nodes) {
    for (const auto& interface : interfaces_in(mark)) {
      if (held.contains(interface.network)) held[interface.network].held[interface.mac] = interface.address;
    }
  }
  Cluster cluster = resolve(file, held);
  look_up_logins(cluster.trust);
  // A clone is where its snapshot is, and never starts by itself.
  cluster.hosts.resize(1);
  cluster.autostart = false;
  for (auto& node : cluster.nodes) node.host = cluster.hosts.front().name;
  return cluster;
}

/// `powers` are by domain, and one that is not among them runs.
Observed observe_as(const Origin& origin, const Cluster& cluster, const std::map<std::string, Power>& powers) {
  const Mark& first = origin.nodes.front();
  ObservedHost host{.settings = cluster.hosts.front(), .pool = first.fact("libvirt.pool")};
  host.platform.kvm = first.has_kvm();
  for (Mark mark : origin.nodes) {
    const std::string domain = mark.fact("domain");
    for (const auto& volume : mark.volumes) {
      if (is_volume_of(volume, domain)) host.volumes.insert(renamed(volume, origin.owner, origin.name));
    }
    mark.cluster = origin.name;
    host.domains.push_back({.name = renamed(domain, origin.owner, origin.name),
                            .power = powers.contains(domain) ? powers.at(domain) : Power::running,
                            .mark = mark});
  }
  host.volumes.insert(payload_volume(origin.name));
  for (const auto& [name, facts] : origin.networks) {
    Mark mark{.cluster = origin.name, .facts = facts};
    mark.facts["network"] = origin.name + "-" + name;
    host.networks.push_back({.name = mark.fact("network"), .active = true, .mark = mark});
  }
  Observed observed{{host}};
  observe_work(cluster, observed);
  return observed;
}

Origin origin_of(const ExistingCluster& clone, bool needs_disks) {
  const std::string& name = clone.folder.cluster();
  const Hypervisor& hypervisor = clone.hypervisors.front();
  const std::string anew =
      fmt::format("`k8slab up --from {} --name {}` makes it anew.", clone.fact(clone_of_fact), name);
  if (is_unfinished_clone(hypervisor.marks_of(name))) throw Error("the clone " + name + " was left half made", anew);
  std::vector<Mark> nodes;
  for (const auto& instance : clone.instances) {
    if (needs_disks && instance.pool().is_active() && !instance.pool().has_whole(root_volume(instance.domain)))
      throw Error(instance.guest.name + " has no disk", anew);
    nodes.push_back(instance.mark);
  }
  std::map<std::string, StringMap> networks;
  for (const auto& network : hypervisor.networks) {
    if (belongs_to(network.mark, name)) networks[network.name] = network.mark->facts;
  }
  Origin origin(nodes, networks);
  if (!origin.networks.contains(interfaces_in(nodes.front()).front().network))
    throw Error("the clone " + name + " has lost its network", anew);
  return origin;
}

Plan plan_for(const ClusterFile& file, const ExistingCluster& clone, const Origin& origin, const UpOptions& options) {
  clone.expect_keys();
  std::map<std::string, Power> powers;
  for (const auto& instance : clone.instances) powers[instance.domain] = instance.power;
  Cluster cluster = resolve_as(origin, file);
  Observed observed = observe_as(origin, cluster, powers);
  observed.journal = clone.folder.journal().sections();
  observed.are_ports_closed = kept_ports(clone.folder).empty();
  return make_clone_plan(std::move(cluster), observed, options.rebuild);
}

}  // namespace

std::optional<Target> find_clone(const ClusterFile& file) {
  const Cluster named = identify(file);
  const auto record = ClusterFolder(named.name).readable_record();
  if (record && !record->cluster.contains("cloneOf")) return std::nullopt;
  const Target target{named.name, record && file.uri.empty() ? record->hosts : named.hosts};
  const auto marks = marks_of(connect_to(target.hosts), target.name);
  return !marks.empty() && marks.front().is_of_a_clone() ? std::optional(target) : std::nullopt;
}

Plan plan_for_clone(const ClusterFile& file, const Origin& origin, const Json& journal) {
  Cluster cluster = resolve_as(origin, file);
  Observed observed = observe_as(origin, cluster, {});
  observed.journal = journal;
  return make_clone_plan(std::move(cluster), observed);
}

UpResult plan_up_clone(const ClusterFile& file, const Target& target, const UpOptions& options) {
  ExistingCluster clone(target);
  // A clone's machines never change, so those of its snapshots are the same.
  if (!options.snapshot.empty()) const Restore checked(clone, options.snapshot);
  const Origin origin = origin_of(clone, options.snapshot.empty());
  const Plan plan = plan_for(file, clone, origin, options);
  return {describe_clone(describe(plan.cluster), origin.nodes), changes_of(plan)};
}

UpResult up_clone(const ClusterFile& file, const Target& target, const UpOptions& options, Reporter& reporter) {
  if (options.write_lock) throw UsageError("--lock is not for a clone, which has the nodes of its snapshot");
  if (!options.snapshot.empty()) {
    plan_up_clone(file, target, options);
    restore_snapshot(target, options.snapshot, options.timeout, options.confirm, reporter);
  }
  ExistingCluster clone(target, reporter);
  const Origin origin = origin_of(clone, true);
  const Plan plan = plan_for(file, clone, origin, options);
  const Cluster& cluster = plan.cluster;
  if (const Strings losses = losses_in(changes_of(plan)); !losses.empty()) options.confirm(losses);
  if (!plan.all<step::RunPlaybook>().empty()) expect_ansible();

  Hypervisor& hypervisor = clone.hypervisors.front();
  Secrets secrets = clone.folder.secrets();
  const Deadlines deadline = clone.deadlines(options.timeout);
  const bool has_kvm = origin.nodes.front().has_kvm();
  const auto bootstrapper =
      make_bootstrapper(cluster, secrets, choose_tuning(cluster, has_kvm ? Accel::kvm : Accel::tcg));
  Fetcher fetcher(Cache(cache_folder()), cluster, hypervisor.connection.platform().arch, reporter);
  Supplies supplies;
  Phases phases(reporter);
  phases.run("download", [&] { supplies.fetch(plan, *bootstrapper, fetcher); });

  save_clone_folder(clone.folder, hypervisor.host, origin.nodes, secrets, describe(cluster));
  start_pools_and_networks(clone);
  const Lifetime lifetime = Lifetime::renewed(cluster.ttl, clone.hypervisors, target.name);
  const Provisioner provisioner{
      cluster,  origin.nodes.front().id, clone.hypervisors, clone.folder, secrets, *bootstrapper,
      supplies, fetcher.cache(),         lifetime,          deadline,     reporter};
  for (const auto& step : plan.definitions) provisioner.run(step);
  clone.look();
  Journal journal = clone.folder.journal();
  const KubeClient api = clone.api(deadline(std::chrono::minutes(1)));
  const Context context = make_context(clone.instances, api, reporter, phases, journal, deadline);
  const Rollout rollout{context, cluster, provisioner, *bootstrapper, fetcher};
  for (const auto& step : plan.rollout) rollout.run(step);
  return {describe_clone(describe(cluster), origin.nodes), changes_of(plan), phases.timings(), clone.is_tunnelled()};
}

}  // namespace k8slab
