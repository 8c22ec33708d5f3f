#include "up/file_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "addons/addon.h"
#include "images/logins.h"
#include "images/release_tags.h"
#include "playbooks/ansible.h"
#include "up/placement.h"

namespace k8slab {
namespace {

bool is_alike(const HostFacts& one, const HostFacts& other) {
  const auto fields = [](const auto& entry) {
    const NetworkFacts& it = entry.second;
    return std::tie(entry.first, it.cidr, it.gateway, it.taken, it.held, it.held_vip);
  };
  return std::ranges::equal(one, other, {}, fields, fields);
}

HostFacts facts_of_origin(const Origin& origin, const Cluster& provisional) {
  HostFacts all;
  for (const auto& network : provisional.networks) {
    const bool keeps_its_subnet = network.subnet_is_open && origin.networks.contains(network.name);
    const Network known = keeps_its_subnet ? network_record(origin.networks.at(network.name)) : network;
    all[network.name] = {known.cidr, known.gateway};
    if (network.name == origin.main_network().name) all[network.name].held_vip = origin.record().vip;
  }
  for (const auto& mark : origin.nodes) {
    for (const auto& interface : node_record(mark).guest.interfaces) {
      if (all.contains(interface.network)) all[interface.network].held[interface.mac] = interface.address;
    }
  }
  return all;
}

}  // namespace

const Cluster& FileReader::provisional() {
  if (!provisional_) provisional_ = resolve(file_);
  return *provisional_;
}

const Wanted& FileReader::read(const HostFacts& facts) {
  if (facts_ && is_alike(*facts_, facts)) return wanted_;
  facts_ = facts;
  wanted_ = {with_its_own_tags(resolve(file_, facts), reporter_)};
  Cluster& cluster = wanted_.cluster;
  look_up_logins(cluster.trust);
  if (const Addon& cni = cluster.kubernetes.cni; is_installed_by_manifest(cni, cluster.distro))
    wanted_.manifests.push_back({{"CNI", addon_signature(cni, cluster)}, cni, true});
  for (const auto& addon : cluster.addons)
    wanted_.manifests.push_back({{addon.key(), addon_signature(addon, cluster)}, addon});
  for (const auto& playbook : cluster.playbooks) {
    const std::string key =
        fmt::format("playbook {} ({})", wanted_.playbooks.size() + 1, Path(playbook.file).filename().string());
    wanted_.playbooks.push_back({{key, playbook_signature(playbook)}, playbook});
  }
  return wanted_;
}

Wanted FileReader::read_for(Hypervisors& hypervisors, const Instances& own) {
  const HostFacts facts = gather_facts(hypervisors, own, provisional());
  for (const auto& instance : own) {
    if (const Running running = instance.record().releases; running.kubernetes > file_.running.kubernetes)
      file_.running = running;
  }
  Wanted wanted = read(facts);
  place(hypervisors, own, wanted.cluster);
  return wanted;
}

Wanted FileReader::read_as_saved(const Origin& origin) {
  return read(facts_of_origin(origin, provisional()));
}

Wanted FileReader::read_for_clone(const Origin& origin, const std::string& clone, const Host& host) {
  if (std::exchange(file_.name, origin.name) != origin.name) provisional_.reset();
  file_.running = origin.record().releases;
  Wanted wanted = read(facts_of_origin(origin, provisional()));
  Cluster& cluster = wanted.cluster;
  // A clone is where its snapshot is.
  cluster.hosts.resize(1);
  cluster.hosts.front().name = host.name;
  for (auto& network : cluster.networks) network.libvirt_name = clone + "-" + network.name;
  for (auto& node : cluster.nodes) {
    node.host = host.name;
    node.domain = renamed(node.domain, origin.name, clone);
  }
  return wanted;
}

}  // namespace k8slab
