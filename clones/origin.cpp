#include "clones/origin.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/notes.h"

namespace k8slab {
namespace {

Error refusal_to_clone(const Snapshot& snapshot, const std::string& reason, const std::string& remedy) {
  return Error(fmt::format("the snapshot {} cannot be cloned: {}", snapshot.name, reason), remedy);
}

void check_node_can_be_cloned(const Snapshot& snapshot, const Origin& origin, const Mark& mark) {
  const std::string anew = "make the cluster anew with `k8slab down` and `k8slab up`, and save it again.";
  const NodeRecord node = node_record(mark);
  if (node.distro == Distro::talos && !node.takes_talos_commands) {
    throw refusal_to_clone(snapshot, "before Talos 1.13, its nodes cannot be fitted to a new network",
                           "Raise talos.version, run `k8slab up`, and save it again. `k8slab up --from " +
                               snapshot.name + "` restores it as the cluster that it was.");
  }
  if (node.distro != Distro::talos && mark.agent == Agent::none && !node.guest.blank)
    throw refusal_to_clone(snapshot, node.guest.name + " lacks k8slab's agent", "To have clones, " + anew);
  if (!snapshot.heritage) return;
  for (const auto& interface : node.guest.interfaces) {
    const auto network = origin.networks.find(interface.network);
    if (network != origin.networks.end() && !network_record(network->second).is_shared()) continue;
    throw refusal_to_clone(
        snapshot,
        fmt::format("its network \"{}\" is a bridge or an existing one, which others share", interface.network),
        "Give that network `mode: nat`, " + anew);
  }
}

}  // namespace

std::string renamed(const std::string& name, const std::string& from_cluster, const std::string& to_cluster) {
  return to_cluster + name.substr(from_cluster.size());
}

Origin::Origin(const std::vector<Mark>& marks) : owner(marks.front().cluster) {
  name = marks.front().clone ? marks.front().clone->origin : owner;
  for (const auto& mark : marks) {
    if (!mark.domain.empty()) nodes.push_back(mark);
    if (mark.network.starts_with(owner + "-")) networks[mark.network.substr(owner.size() + 1)] = mark;
  }
  std::ranges::sort(nodes, is_listed_before, guest_of);
}

Network Origin::main_network() const {
  const std::string main = record().guest.interfaces.front().network;
  Network network = network_record(networks.at(main));
  network.name = main;
  return network;
}

std::vector<Mark> marks_in(const Snapshot& snapshot) {
  std::vector<Mark> marks;
  for (const auto& [domain, machine] : snapshot.machines) {
    const auto mark = mark_in(machine.definition);
    if (!mark || mark->domain != domain || !belongs_to(mark, mark->cluster))
      throw Damaged(fmt::format("the snapshot {} is damaged: it has no definition of {}", snapshot.name, domain),
                    advice_to_delete(snapshot));
    marks.push_back(*mark);
  }
  return marks;
}

Origin cloneable_origin(const Snapshot& snapshot) {
  std::vector<Mark> marks = marks_in(snapshot);
  if (snapshot.heritage) {
    for (const auto& [name, facts] : snapshot.heritage->networks) marks.push_back(with_facts({}, facts));
  }
  Origin origin(marks);
  for (const auto& mark : origin.nodes) check_node_can_be_cloned(snapshot, origin, mark);
  if (!snapshot.heritage) {
    throw refusal_to_clone(snapshot, "it lacks the cluster's keys, as their folder was damaged",
                           "Run `k8slab up`, and save it again.");
  }
  if (!notes::say_formed(snapshot.journal)) {
    throw refusal_to_clone(snapshot, "Kubernetes was not up yet when it was saved",
                           "Let `k8slab up` finish, and save it again.");
  }
  return origin;
}

bool is_unfinished_clone(const std::vector<Mark>& marks) {
  return std::ranges::any_of(marks, [](const Mark& mark) { return mark.clone && mark.clone->is_unfinished; });
}

}  // namespace k8slab
