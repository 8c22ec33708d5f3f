#include "plan/revival.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "virt/volume_names.h"

namespace k8slab {
namespace {

ObservedHost& host_named(Observed& observed, const std::string& name) {
  return *std::ranges::find_if(observed.hosts, [&](const ObservedHost& it) { return it.settings.name == name; });
}

bool has_any_disk(const Observed& observed) {
  return std::ranges::any_of(observed.hosts,
                             [](const auto& host) { return std::ranges::any_of(host.volumes, is_disk); });
}

Error lack(const Snapshot& snapshot, const std::string& needed, const std::string& remedy) {
  return Error(fmt::format("the snapshot {} needs {}", snapshot.name, needed), remedy);
}

Blueprint::Machine own_machine(const Observed& present, const Mark& mark) {
  const auto& [snapshot, hosts] = *present.snapshot;
  if (mark.cluster != present.cluster) {
    throw Damaged(fmt::format("the snapshot {} is damaged: it has no definition of {}", snapshot.name, mark.domain),
                  advice_to_delete(snapshot));
  }
  const ObservedHost& host = present.host(hosts.at(mark.domain));
  for (const auto& entry : mark.reservations) {
    if (std::ranges::count(host.networks, entry.network, &NetworkInfo::name) == 0) {
      throw lack(snapshot, "the network " + entry.network + ", which is gone",
                 "Give the file that network and run `k8slab up`; then restore.");
    }
  }
  if (node_record(mark).accel == Accel::kvm && !host.offer.platform.kvm)
    throw lack(snapshot, "KVM, which no longer works here", "`k8slab doctor` says how to get it back.");

  const Snapshot::Machine& saved = snapshot.machines.at(mark.domain);
  const std::string cpu = saved.cpu_signature.empty() ? host.offer.cpu_signature : saved.cpu_signature;
  return {.saved_domain = mark.domain,
          .host = host.settings.name,
          .mark = mark,
          .definition = fitted_definition(saved.definition, host.offer),
          .memory_xml = saved.running,
          .obstacle = obstacle_to_resuming(saved.definition, cpu, host.offer)};
}

void plan_restore(Plan& plan, const Observed& present) {
  const Snapshot& snapshot = present.snapshot->index;
  for (const auto& mark : marks_in(snapshot)) plan.blueprint.machines.push_back(own_machine(present, mark));
  plan.blueprint.filters = snapshot.filter_definitions;

  step::Discard discard;
  for (const auto& host : present.hosts) {
    for (const auto& domain : host.domains) {
      if (snapshot.machines.contains(domain.name)) continue;
      discard.outsiders.push_back(guest_of(*domain.mark).name);
      const auto is_there = [&](const std::string& volume) { return is_disk(volume) && host.volumes.contains(volume); };
      if (std::ranges::any_of(domain.mark->volumes, is_there)) discard.lost.push_back(discard.outsiders.back());
    }
  }
  plan.replacement = {step::StartNetworks{}, discard, step::DefineSaved{snapshot.name, false, has_any_disk(present)}};
}

CloneSite site_of(const Goal& goal, const std::string& source, const Observed& present) {
  const ObservedHost& host = present.host(present.snapshot->hosts.begin()->second);
  return {goal.name,  goal.id,           source,       host.settings.name, host.pool, host.pool_folder,
          host.offer, host.used_subnets, goal.lifetime};
}

void plan_cached(Plan& plan, const Goal& goal, const Observed& present) {
  plan.blueprint = whole_blueprint(present.snapshot->index, goal.file.value().cluster, site_of(goal, "", present));
  plan.replacement = {step::SaveKeys{}, step::DefineSaved{.is_from_cache = true}};
}

void plan_clone(Plan& plan, const Goal& goal, const CloneOf& start, const Observed& present) {
  plan.blueprint = clone_blueprint(present.snapshot->index, site_of(goal, start.str(), present));
  if (const auto marks = present.marks(); !marks.empty()) {
    const std::string& earlier = marks.front().clone.value().source;
    plan.replacement.emplace_back(
        step::RemoveClone{goal.name, earlier == start.str() ? "" : earlier, present.own_snapshots});
  }
  plan.replacement.emplace_back(step::DefineSaved{start.str(), true, has_any_disk(present), is_from_cache(start)});
}

Resumption resumption_of(const Blueprint::Machine& machine, const Goal& goal, const Observed& present) {
  const Snapshot::Machine& saved = present.snapshot->index.machines.at(machine.saved_domain);
  const ObservedHost& host = present.host(machine.host);
  if (!host.offer.obstacle_to_mapping.empty()) return {host.offer.obstacle_to_mapping};
  if (!saved.pages) return {saved.reason_for_copy};
  int overcommit = host.settings.overcommit;
  for (const auto& in_file : goal.file ? goal.file->cluster.hosts : std::vector<Host>()) {
    if (in_file.name == machine.host) overcommit = in_file.overcommit;
  }
  return {.charge = node_record(machine.mark).memory / overcommit};
}

/// What there is once the present state has made way for the blueprint's.
Observed outcome_of(const Plan& plan, const Observed& present, bool is_new_clone) {
  Observed after = present;
  for (auto& host : after.hosts) {
    for (const auto& domain : std::exchange(host.domains, {})) {
      std::erase_if(host.volumes, [&](const auto& it) { return is_disk(it) && domain.mark->volumes.contains(it); });
    }
    host.lost_backing.clear();
    if (is_new_clone) std::erase_if(host.networks, [&](const auto& it) { return belongs_to(it.mark, after.cluster); });
  }
  for (const auto& machine : plan.blueprint.machines) {
    ObservedHost& host = host_named(after, machine.host);
    const auto& before = present.host(machine.host).domains;
    const auto earlier = std::ranges::find(before, machine.mark.domain, &DomainInfo::name);
    host.domains.push_back({.name = machine.mark.domain,
                            .power = machine.obstacle.empty() ? Power::paused : Power::off,
                            .autostart = !is_new_clone && earlier != before.end() && earlier->autostart,
                            .mark = machine.mark});
    host.volumes.insert(machine.mark.volumes.begin(), machine.mark.volumes.end());
  }
  for (const auto& network : plan.blueprint.networks) {
    host_named(after, plan.blueprint.machines.front().host)
        .networks.push_back({.name = network.mark.network, .mark = network.mark});
  }
  if (is_new_clone) after.journal = Json::object();
  after.journal.update(present.snapshot->index.journal);
  after.are_ports_closed = after.are_ports_closed || is_new_clone;
  return after;
}

/// Returns the names of those that were stopped.
Strings start_networks(Observed& observed) {
  Strings stopped;
  for (auto& host : observed.hosts) {
    for (auto& network : host.networks) {
      if (belongs_to(network.mark, observed.cluster) && !std::exchange(network.active, true))
        stopped.push_back(network.name);
    }
  }
  return stopped;
}

}  // namespace

Observed plan_start(Plan& plan, const Goal& goal, const Observed& present) {
  if (std::holds_alternative<AsItIs>(goal.start)) {
    Observed after = present;
    // The file's own steps start its networks, which a clone's are not.
    if (!goal.file || present.is_a_clone()) plan.replacement.emplace_back(step::StartNetworks{start_networks(after)});
    return after;
  }

  const auto* clone = std::get_if<CloneOf>(&goal.start);
  step::GiveDisks give_disks;
  if (clone != nullptr) {
    plan_clone(plan, goal, *clone, present);
  } else if (std::holds_alternative<Cached>(goal.start)) {
    plan_cached(plan, goal, present);
    give_disks.empty_payload = payload_volume(goal.name);
  } else {
    plan_restore(plan, present);
  }
  step::GiveMemory give_memory;
  for (auto& machine : plan.blueprint.machines) {
    machine.resumption = resumption_of(machine, goal, present);
    if (!machine.obstacle.empty()) give_memory.obstacles[guest_of(machine.mark).name] = machine.obstacle;
  }
  plan.revival = {give_disks, give_memory};
  plan.spares_questions_of_the_file = clone != nullptr || goal.is_for_a_job;

  Observed after = outcome_of(plan, present, clone != nullptr);
  start_networks(after);
  return after;
}

}  // namespace k8slab
