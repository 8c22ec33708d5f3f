#include "plan/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/notes.h"
#include "plan/file_plan.h"
#include "plan/recovery.h"
#include "plan/revival.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Nothing but a file can make a node's volumes again, and not even that for a clone.
void expect_whole_machines(const Observed& started, const std::string& remedy) {
  for (const auto& host : started.hosts) {
    for (const auto& domain : host.domains) {
      const Guest guest = guest_of(*domain.mark);
      if (!host.has_root_disk(domain.name)) throw Error(guest.name + " has no disk", remedy);
      // cloud-init reads it at every boot.
      const std::string seed = seed_volume(domain.name);
      if (domain.power == Power::off && !guest.blank && !host.is_pool_stopped && !host.volumes.contains(seed))
        throw Damaged("the volume " + seed + " is missing or damaged", remedy);
    }
  }
}

void expect_startable(const Goal& goal, const Observed& present) {
  if (present.is_a_clone()) {
    const auto marks = present.marks();
    const Descent& descent = marks.front().clone.value();
    const std::string anew =
        descent.is_from_cache()
            ? fmt::format("`k8slab down {}` and `k8slab up` make it anew.", goal.name)
            : fmt::format("`k8slab up --from {} --name {}` makes it anew.", descent.source, goal.name);
    if (is_unfinished_clone(marks)) throw Error("the clone " + goal.name + " was left half made", anew);
    expect_whole_machines(present, anew);
  } else if (!goal.file) {
    if (!notes::say_formed(present.journal))
      throw Error(goal.name + " was never brought all the way up", "`k8slab up` finishes it.");
    expect_whole_machines(present,
                          "`k8slab up` makes it again, and `k8slab up --from SNAPSHOT` brings a snapshot back.");
  }
}

/// The cluster is to run as it starts.
void plan_without_file(Plan& plan, const Goal& goal, const Observed& started) {
  plan.definitions = healing_of(started, [](const DomainInfo&) { return true; });
  plan.definitions.emplace_back(step::SetLifetime{goal.lifetime});

  std::vector<const DomainInfo*> domains;
  step::Boot boot;
  for (const auto& host : started.hosts) {
    for (const auto& domain : host.domains) {
      domains.push_back(&domain);
      boot.nodes.push_back(guest_of(*domain.mark).name);
      if (plan.revival.empty() && domain.power != Power::running) boot.stopped.push_back(boot.nodes.back());
    }
  }
  plan.rollout = {boot};
  if (!notes::say_formed(started.journal)) return;
  std::ranges::move(waking_of(domains, goal.start, true), std::back_inserter(plan.rollout));
  const bool has_failed = started.snapshot && started.snapshot->index.is_of_a_failure;
  const bool can_be_ready = node_record(*domains.front()->mark).has_cni && !has_failed;
  plan.rollout.emplace_back(step::AwaitReady{can_be_ready ? Extent::everything : Extent::api});
  plan.rollout.emplace_back(step::OpenPorts{});
}

std::map<std::string, Bytes> memory_to_take(const Plan& plan, const Observed& present, const Observed& started) {
  // By host and domain.
  std::map<std::string, std::map<std::string, Bytes>> sizes;
  for (const auto& host : started.hosts) {
    for (const auto& domain : host.domains) {
      if (!plan.cluster || !plan.revival.empty())
        sizes[host.settings.name][domain.name] = node_record(*domain.mark).memory;
    }
  }
  if (plan.cluster) {
    for (const auto& node : plan.cluster->nodes) sizes[node.host][node.domain] = node.memory;
  }
  for (const auto& machine : plan.blueprint.machines) {
    Bytes& size = sizes[machine.host][machine.mark.domain];
    const bool stays_mapped =
        machine.obstacle.empty() && machine.resumption.is_mapped() && size == node_record(machine.mark).memory;
    if (stays_mapped) size = machine.resumption.charge;
  }
  std::map<std::string, Bytes> needed;
  for (const auto& host : present.hosts) {
    const auto& wanted = sizes[host.settings.name];
    Bytes total = 0;
    for (const auto& [domain, size] : wanted) total += size;
    for (const auto& domain : host.domains) {
      // A node that leaves for the file's sake runs on until the new ones are Ready.
      const bool gives_way = !plan.revival.empty() || wanted.contains(domain.name);
      const bool frees_its_charge = !plan.revival.empty() && domain.is_mapped();
      const Bytes size = frees_its_charge ? domain.resumption->charge : node_record(*domain.mark).memory;
      if (gives_way && domain.power != Power::off) total -= std::min(total, size);
    }
    if (total > 0) needed[host.settings.name] = total;
  }
  return needed;
}

}  // namespace

Nodes Plan::fresh_nodes() const {
  Nodes nodes;
  for (const auto& it : all<step::DefineNode>()) nodes.push_back(cluster->node(it.node));
  return nodes;
}

bool Plan::is_from_scratch() const {
  return std::ranges::any_of(all<step::ForgetWork>(), &step::ForgetWork::everything);
}

Plan make_plan(const Goal& goal, const Observed& observed) {
  if (std::holds_alternative<AsItIs>(goal.start)) expect_startable(goal, observed);
  Plan plan;
  const Observed started = plan_start(plan, goal, observed);
  plan.is_a_clone = started.is_a_clone();
  if (goal.file) {
    plan_file(plan, goal, started);
  } else {
    plan_without_file(plan, goal, started);
  }
  if (plan.is_a_clone && notes::say_formed(started.journal)) plan.rollout.emplace_back(step::AnnounceRegistry{});
  plan.memory = memory_to_take(plan, observed, started);
  return plan;
}

}  // namespace k8slab
