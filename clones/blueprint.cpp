#include "clones/blueprint.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/allocation.h"
#include "core/digest.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// The nodes' clone-network script counts on these.
constexpr int gateway_offset = 1;
constexpr int vip_offset = 2;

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
    const bool has_vip = origin_.traits().has_ssh && !origin_.nodes.front().fact("kubernetes.vip").empty();
    api_ = has_vip ? access_.cidr.base + vip_offset : addresses.front();
    copy_filter();
    for (std::size_t index = 0; index < addresses.size(); ++index) add_machine(origin_.nodes[index], addresses[index]);
    add_networks();
    return std::move(blueprint_);
  }

 private:
  Network make_access_network() const {
    auto used = site_.used_subnets;
    Strings inner{origin_.nodes.front().fact("kubernetes.podSubnet"),
                  origin_.nodes.front().fact("kubernetes.serviceSubnet")};
    for (const auto& [name, facts] : origin_.networks) inner.push_back(Mark{.facts = facts}.fact("cidr"));
    for (const auto& text : split(join(inner, ","), ',')) {
      if (const auto subnet = Cidr::parse(text)) used.push_back(*subnet);
    }
    Network access = main_;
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
      const Ip alike = access_.cidr.base + interfaces_in(saved).front().address.value % 256;
      const auto address = plan.offer(alike, saved.fact("node")) ? alike : plan.claim_any(saved.fact("node"));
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

  Mark new_mark(StringMap facts) const {
    facts[clone_of_fact] = site_.source;
    facts[origin_fact] = origin_.name;
    Mark mark{.cluster = site_.name, .id = site_.id, .pool = site_.pool, .facts = std::move(facts)};
    if (!filter_.empty()) mark.filters = {filter_};
    return site_.lifetime.written_into(mark);
  }

  void add_files(const Mark& saved, Replacements& replacements) const {
    const std::string domain = saved.fact("domain");
    const auto add = [&](const std::string& volume, const Path& folder) {
      const std::string name = renamed(volume, domain, replacements.name);
      replacements.files[volume] = folder / name;
      replacements.mark.volumes.insert(name);
    };
    for (const auto& volume : snapshot_.machines.at(domain).disks) add(volume, site_.pool_folder);
    add(console_volume(domain), site_.offer.platform.selinux ? selinux_log_folder() : site_.pool_folder);
    // The nodes have what they need of the payload, but the saved memory expects a disk in its place.
    replacements.files[payload_volume(origin_.owner)] = site_.pool_folder / seed_volume(replacements.name);
  }

  void add_machine(const Mark& saved, Ip address) {
    const std::string domain = saved.fact("domain");
    const auto& machine = snapshot_.machines.at(domain);
    const Mac mac = access_mac(interfaces_in(saved).front().mac);
    Replacements replacements{.name = renamed(domain, origin_.owner, site_.name),
                              .uuid = random_uuid(),
                              .mark = new_mark(saved.facts),
                              .access = {access_.libvirt_name, mac, access_.mtu, filter_}};
    Mark& mark = replacements.mark;
    mark.facts.emplace(inner_api_fact, saved.fact("api"));
    mark.facts["domain"] = replacements.name;
    mark.facts["address"] = address.str();
    mark.facts["api"] = api_.str();
    if (!site_.offer.platform.kvm) mark.facts["libvirt.accel"] = to_string(Accel::tcg);
    mark.reservations = {{access_.libvirt_name, mac, address, {"access-" + replace_all(address.str(), ".", "-")}}};
    add_files(saved, replacements);
    for (const auto& [name, facts] : origin_.networks)
      replacements.networks[origin_.owner + "-" + name] = site_.name + "-" + name;
    blueprint_.machines.push_back(
        {domain, mark, cloned_definition(machine.definition, replacements, site_.offer),
         cloned_memory_xml(machine.running, replacements),
         obstacle_to_resuming(machine.running, snapshot_.heritage->cpu_signature, site_.offer), replacements.access});
  }

  Mark network_mark_with(const std::string& name, StringMap facts) const {
    facts["network"] = name;
    Mark mark = new_mark(std::move(facts));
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
      Strings names{machine.mark.fact("node")};
      if (!main_.domain.empty()) names.push_back(names.front() + "." + main_.domain);
      aliases.push_back({.address = interfaces_in(machine.mark).front().address, .names = names});
    }
    const Mark mark = network_mark_with(access_.libvirt_name, {{unfinished_fact, "true"}});
    blueprint_.networks.push_back({access_.libvirt_name, network_xml(access_, mark, entries, aliases)});
    for (const auto& [name, facts] : origin_.networks) {
      const std::string segment = site_.name + "-" + name;
      const Mark segment_mark = network_mark_with(segment, facts);
      const auto mtu = static_cast<int>(parse_unsigned(segment_mark.fact("mtu")).value_or(0));
      blueprint_.networks.push_back({segment, segment_xml(segment, mtu, segment_mark)});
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

Blueprint make_blueprint(const Snapshot& snapshot, const CloneSite& site) {
  if (const auto& heritage = snapshot.heritage; heritage && heritage->arch != site.offer.platform.arch) {
    throw Error(fmt::format("the snapshot {} is of {} machines, and this hypervisor is {}", snapshot.name,
                            heritage->arch, site.offer.platform.arch),
                "Make the cluster here with `k8slab up`, and save that.");
  }
  return Draughtsman(snapshot, site).draw();
}

std::string access_network(const std::string& cluster) {
  return cluster + ".access";
}

}  // namespace k8slab
