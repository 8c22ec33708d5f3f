#include "clones/blueprint.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/allocation.h"
#include "core/digest.h"
#include "records/settings.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/pool.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// The nodes' clone-network script counts on these.
constexpr int gateway_offset = 1;
constexpr int vip_offset = 2;

void add_files(const Snapshot& snapshot, const std::string& domain, const CloneSite& site, Replacements& replacements) {
  const auto add = [&](const std::string& volume, const Path& folder) {
    const std::string name = renamed(volume, domain, replacements.name);
    replacements.files[volume] = folder / name;
    replacements.mark.volumes.insert(name);
  };
  for (const auto& volume : snapshot.machines.at(domain).disks) add(volume, site.pool_folder);
  add(console_volume(domain), site.offer.platform.selinux ? selinux_log_folder() : site.pool_folder);
}

Blueprint::Machine machine_with(const Replacements& replacements, const Snapshot& snapshot, const std::string& domain,
                                const CloneSite& site) {
  const auto& machine = snapshot.machines.at(domain);
  return {domain,
          site.host,
          replacements.mark,
          cloned_definition(machine.definition, replacements, site.offer),
          cloned_memory_xml(machine.running, replacements),
          obstacle_to_resuming(machine.running, snapshot.heritage->cpu_signature, site.offer),
          replacements.access};
}

class Draughtsman {
 public:
  Draughtsman(const Snapshot& snapshot, const CloneSite& site)
      : snapshot_(snapshot),
        site_(site),
        origin_(cloneable_origin(snapshot)),
        main_(origin_.main_network()),
        access_(make_access_network()) {}

  Blueprint draw() {
    const auto addresses = access_addresses();
    // It is the agent that answers for the clone's VIP.
    const bool has_vip = origin_.nodes.front().agent != Agent::none && origin_.record().vip;
    api_ = has_vip ? access_.cidr.base + vip_offset : addresses.front();
    copy_filter();
    for (std::size_t index = 0; index < addresses.size(); ++index) add_machine(origin_.nodes[index], addresses[index]);
    add_networks();
    return std::move(blueprint_);
  }

 private:
  Network make_access_network() const {
    auto used = site_.used_subnets;
    std::ranges::copy(origin_.record().inner_subnets, std::back_inserter(used));
    for (const auto& [name, mark] : origin_.networks)
      std::ranges::copy(subnets_of(network_record(mark)), std::back_inserter(used));
    Network access{.name = main_.name,
                   .mode = main_.mode == NetworkMode::isolated ? NetworkMode::isolated : NetworkMode::nat,
                   .domain = main_.domain,
                   .dns = main_.dns,
                   .mtu = main_.mtu};
    access.libvirt_name = access_network(site_.name);
    access.bridge = generated_bridge(access.libvirt_name);
    access.cidr = free_clone_subnet(access.libvirt_name, used);
    access.gateway = access.cidr.base + gateway_offset;
    return access;
  }

  /// Where it can, a node keeps the last number of its address.
  std::vector<Ip> access_addresses() const {
    AddressPlan plan(access_);
    plan.claim(access_.cidr.base + vip_offset, "the VIP");
    std::vector<Ip> addresses;
    for (const auto& saved : origin_.nodes) {
      const Guest guest = node_record(saved).guest;
      const Ip alike = access_.cidr.base + guest.address().value % 256;
      const auto address = plan.offer(alike, guest.name) ? alike : plan.claim_any(guest.name);
      if (!address) throw Error("a clone has room for 252 nodes, and the snapshot has more", "Save a smaller cluster.");
      addresses.push_back(*address);
    }
    return addresses;
  }

  void copy_filter() {
    const auto name_in = [&](const std::string& cluster) { return filter_name({cluster}, main_); };
    if (const auto saved = snapshot_.filter_definitions.find(name_in(origin_.owner));
        saved != snapshot_.filter_definitions.end()) {
      filter_ = name_in(site_.name);
      blueprint_.filters[filter_] = cloned_filter(saved->second, filter_, main_.gateway, access_);
    }
  }

  Mark new_mark(const StringMap& settings) const {
    Mark mark{.cluster = site_.name,
              .id = site_.id,
              .pool = site_.pool,
              .lifetime = site_.lifetime,
              .clone = Descent{site_.source, origin_.name},
              .settings = settings};
    if (!filter_.empty()) mark.filters = {filter_};
    return mark;
  }

  Mark node_mark_for(const Mark& saved, Ip address) const {
    Mark mark = new_mark(saved.settings);
    mark.domain = renamed(saved.domain, origin_.owner, site_.name);
    mark.address = address;
    mark.api = api_;
    mark.clone->inner_api = saved.clone ? saved.clone->inner_api : saved.api;
    mark.agent = saved.agent;
    mark.is_outside_etcd = saved.is_outside_etcd;
    mark.is_clock_behind = true;
    if (!site_.offer.platform.kvm) mark.note(emulation_settings());
    const Mac mac = access_mac(node_record(saved).guest.interfaces.front().mac);
    mark.reservations = {{access_.libvirt_name, mac, address, {"access-" + replace_all(address.str(), ".", "-")}}};
    return mark;
  }

  void add_machine(const Mark& saved, Ip address) {
    const Mark mark = node_mark_for(saved, address);
    const AccessInterface access{access_.libvirt_name, mark.reservations.front().mac, access_.mtu, filter_};
    Replacements replacements{.name = mark.domain, .uuid = random_uuid(), .mark = mark, .access = access};
    add_files(snapshot_, saved.domain, site_, replacements);
    // The nodes have what they need of the payload, but the saved memory expects a disk in its place.
    replacements.files[payload_volume(origin_.owner)] = site_.pool_folder / seed_volume(replacements.name);
    for (const auto& [name, network] : origin_.networks)
      replacements.networks[network.network] = site_.name + "-" + name;
    blueprint_.machines.push_back(machine_with(replacements, snapshot_, saved.domain, site_));
  }

  Mark network_mark_for(const std::string& name, const StringMap& settings) const {
    Mark mark = new_mark(settings);
    mark.network = name;
    for (const auto& machine : blueprint_.machines)
      mark.volumes.insert(machine.mark.volumes.begin(), machine.mark.volumes.end());
    return mark;
  }

  void add_networks() {
    std::vector<Reservation> entries;
    std::vector<Reservation> aliases;
    for (const auto& machine : blueprint_.machines) {
      entries.push_back(machine.mark.reservations.front());
      // The guests' names lead to the addresses that the guests know.
      const Guest guest = node_record(machine.mark).guest;
      Strings names{guest.name};
      if (!main_.domain.empty()) names.push_back(guest.name + "." + main_.domain);
      aliases.push_back({.address = guest.address(), .names = names});
    }
    Mark access = network_mark_for(access_.libvirt_name, {});
    access.clone->is_unfinished = true;
    blueprint_.networks.push_back({access, network_xml(access_, access, entries, aliases)});
    for (const auto& [name, saved] : origin_.networks) {
      const Mark mark = network_mark_for(site_.name + "-" + name, saved.settings);
      blueprint_.networks.push_back({mark, segment_xml(mark.network, network_record(mark).mtu, mark)});
    }
  }

  const Snapshot& snapshot_;
  const CloneSite& site_;
  Origin origin_;
  Network main_;
  Network access_;
  Ip api_;
  std::string filter_;
  Blueprint blueprint_;
};

}  // namespace

std::vector<Mark> Blueprint::node_marks() const {
  std::vector<Mark> marks;
  for (const auto& machine : machines) marks.push_back(machine.mark);
  return marks;
}

Blueprint clone_blueprint(const Snapshot& snapshot, const CloneSite& site) {
  if (const auto& heritage = snapshot.heritage; heritage && heritage->arch != site.offer.platform.arch) {
    throw Error(fmt::format("the snapshot {} is of {} machines, and this hypervisor is {}", snapshot.name,
                            heritage->arch, site.offer.platform.arch),
                "Make the cluster here with `k8slab up`, and save that.");
  }
  return Draughtsman(snapshot, site).draw();
}

Blueprint whole_blueprint(const Snapshot& snapshot, const Cluster& cluster, const CloneSite& site) {
  Blueprint blueprint;
  for (const auto& network : cluster.networks) {
    Mark mark = network_mark(cluster, network, site.pool, site.id);
    mark.lifetime = site.lifetime;
    blueprint.networks.push_back({mark, network_xml(cluster, network, mark)});
    if (network.allow) blueprint.filters[filter_name(cluster, network)] = filter_xml(cluster, network);
  }
  for (const auto& saved : cloneable_origin(snapshot).nodes) {
    Replacements replacements{.name = saved.domain, .uuid = random_uuid(), .mark = saved};
    replacements.mark.id = site.id;
    replacements.mark.lifetime = site.lifetime;
    add_files(snapshot, saved.domain, site, replacements);
    replacements.files[payload_volume(cluster.name)] = site.pool_folder / payload_volume(cluster.name);
    blueprint.machines.push_back(machine_with(replacements, snapshot, saved.domain, site));
  }
  return blueprint;
}

std::string access_network(const std::string& cluster) {
  return cluster + ".access";
}

}  // namespace k8slab
