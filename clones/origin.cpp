#include "clones/origin.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/notes.h"
#include "core/error.h"

namespace k8slab {

std::string renamed(const std::string& name, const std::string& from_cluster, const std::string& to_cluster) {
  return to_cluster + name.substr(from_cluster.size());
}

Origin::Origin(std::vector<Mark> node_marks, const std::map<std::string, StringMap>& network_facts)
    : nodes(std::move(node_marks)) {
  std::ranges::sort(nodes, is_listed_before, guest_of);
  owner = nodes.front().cluster;
  name = nodes.front().is_of_a_clone() ? nodes.front().fact(origin_fact) : owner;
  for (const auto& [libvirt_name, facts] : network_facts) {
    if (libvirt_name.starts_with(owner + "-")) networks[libvirt_name.substr(owner.size() + 1)] = facts;
  }
}

Network Origin::main_network() const {
  Network network{interfaces_in(nodes.front()).front().network};
  const Mark mark{.facts = networks.at(network.name)};
  network.mode = mark.fact("mode") == to_string(NetworkMode::isolated) ? NetworkMode::isolated : NetworkMode::nat;
  network.gateway = Ip::parse(mark.fact("gateway")).value_or(Ip());
  network.domain = mark.fact("domain");
  network.mtu = static_cast<int>(parse_unsigned(mark.fact("mtu")).value_or(0));
  for (const auto& text : split(mark.fact("dns"), ' ')) {
    if (const auto server = Ip::parse(text)) network.dns.push_back(*server);
  }
  return network;
}

std::vector<Mark> marks_in(const Snapshot& snapshot) {
  std::vector<Mark> marks;
  for (const auto& [domain, machine] : snapshot.machines) {
    const auto mark = mark_in(machine.definition);
    if (!mark || mark->fact("domain") != domain || !belongs_to(mark, mark->cluster))
      throw Damaged(fmt::format("the snapshot {} is damaged: it has no definition of {}", snapshot.name, domain),
                    advice_to_delete(snapshot));
    marks.push_back(*mark);
  }
  return marks;
}

Origin cloneable_origin(const Snapshot& snapshot) {
  const auto refuse = [&](const std::string& reason, const std::string& remedy) {
    return Error(fmt::format("the snapshot {} cannot be cloned: {}", snapshot.name, reason), remedy);
  };
  const std::string anew = "make the cluster anew with `k8slab down` and `k8slab up`, and save it again.";
  Origin origin(marks_in(snapshot), snapshot.heritage.value_or(Snapshot::Heritage()).networks);
  if (!origin.traits().has_ssh && origin.nodes.front().fact(talos_clone_fact).empty())
    throw refuse("before Talos 1.13, its nodes cannot be fitted to a new network",
                 "Raise talos.version, run `k8slab up`, and save it again. `k8slab up --from " + snapshot.name +
                     "` restores it as the cluster that it was.");
  for (const auto& mark : snapshot.heritage ? origin.nodes : std::vector<Mark>()) {
    for (const auto& interface : interfaces_in(mark)) {
      const auto network = origin.networks.find(interface.network);
      if (network == origin.networks.end() || Mark{.facts = network->second}.fact("mode") == "bridge")
        throw refuse(
            fmt::format("its network \"{}\" is a bridge or an existing one, which others share", interface.network),
            "Give that network `mode: nat`, " + anew);
    }
  }
  for (const auto& mark : origin.nodes) {
    if (origin.traits().has_ssh && mark.fact(agent_fact).empty() && !guest_of(mark).blank)
      throw refuse(mark.fact("node") + " lacks k8slab's agent, as the nodes of earlier releases do",
                   "To have clones, " + anew);
  }
  if (!snapshot.heritage)
    throw refuse("it lacks the cluster's keys, as their folder was damaged", "Run `k8slab up`, and save it again.");
  if (!notes::say_formed(snapshot.journal))
    throw refuse("Kubernetes was not up yet when it was saved", "Let `k8slab up` finish, and save it again.");
  return origin;
}

std::vector<Interface> interfaces_in(const Mark& mark) {
  std::vector<Interface> interfaces;
  for (const auto& text : split(mark.fact("interfaces"), ',')) {
    Strings words = split(trim(text), ' ');
    words.resize(3);
    interfaces.push_back({words[0], Ip::parse(words[1]).value_or(Ip()), {}, Mac::parse(words[2]).value_or(Mac())});
  }
  return interfaces;
}

}  // namespace k8slab
