#include <fmt/format.h>

#include <algorithm>

#include "cluster/allocation.h"
#include "cluster/group.h"

namespace k8slab {
namespace {

/// One interface of one node, with the place in the file that asks for it.
struct Request {
  Field field;
  const Node* node;
  Interface* interface;
  std::size_t index_in_group;
  /// The group's block, and the node's place in it.
  std::size_t block;
  std::size_t index_in_block;
  bool has_address = false;
};

/// The group's networks in order, each with its entry under `interfaces`.
std::vector<std::pair<std::string, Field>> networks_of(const Group& group, const Cluster& cluster) {
  Strings names;
  for (const auto& network : cluster.networks) names.push_back(network.name);
  std::vector<std::pair<std::string, Field>> chosen;
  for (const auto& field : group.field["interfaces"].items()) {
    if (field.is_map()) field.allow_keys({"network", "address", "mac", "model", "numa"});
    const auto name = (field.is_map() ? field["network"] : field).choice(names, names.front());
    if (std::ranges::count(chosen, name, [](const auto& entry) { return entry.first; }) > 0) {
      field.fail(fmt::format("a second interface on the network \"{}\"", name));
      continue;
    }
    if (chosen.empty() && group.role != Role::machine && name != names.front()) {
      field.fail(
          fmt::format("a Kubernetes node's first interface must be on the first network, \"{}\"", names.front()));
    }
    chosen.emplace_back(name, field);
  }
  if (chosen.empty()) {
    for (const auto& name : names) chosen.emplace_back(name, group.field["interfaces"]);
  }
  return chosen;
}

Interface read_card(const std::string& network, const Field& field, const VmSettings& vm) {
  Interface interface{network};
  if (const auto model = field["model"].choice({"virtio", "igb", "e1000e", "e1000"}, "virtio"); model != "virtio")
    interface.model = model;
  if (!field["numa"]) return interface;
  if (vm.numa_cells == 0 || !vm.has_pci_express() || interface.model == "e1000") {
    field["numa"].fail("needs `vm.numa`, the machine q35, and another model than e1000");
  } else {
    interface.numa_cell = field["numa"].integer(0, 0, vm.numa_cells - 1);
  }
  return interface;
}

std::vector<Request> make_requests(std::vector<Group>& groups, const Cluster& cluster) {
  std::vector<Request> requests;
  std::size_t blocks = 0;
  std::size_t control_planes = 0;
  for (auto& group : groups) {
    const auto networks = networks_of(group, cluster);
    const std::size_t block = group.role == Role::control_plane ? 0 : ++blocks;
    for (std::size_t index = 0; index < group.nodes.size(); ++index) {
      auto& node = group.nodes[index];
      node.interfaces.reserve(networks.size());
      const std::size_t index_in_block = block == 0 ? control_planes++ : index;
      for (const auto& [name, field] : networks) {
        requests.push_back({field, &node, &node.interfaces.emplace_back(read_card(name, field, node.vm)), index, block,
                            index_in_block});
      }
    }
  }
  return requests;
}

void assign_macs(const std::vector<Request>& requests, const Cluster& cluster) {
  std::map<Mac, std::string> used;
  for (const auto& request : requests) {
    const Field field = request.field["mac"];
    const auto first = field.parsed(Mac::parse, "a MAC such as 52:54:00:12:34:56");
    if (!first) continue;
    const Mac mac = request.interface->mac = {first->value + request.index_in_group};
    if (mac.is_multicast() || mac.value == 0 || mac.value >> 40 >= 0xfe) {
      field.fail(mac.str() + " cannot belong to a guest; its first byte must be even and below fe, as in 52");
    } else if (const auto [other, added] = used.emplace(mac, request.node->name); !added) {
      field.fail(fmt::format("{} is given to both {} and {}", mac.str(), other->second, request.node->name));
    }
  }
  for (const auto& request : requests) {
    if (request.field["mac"]) continue;
    request.interface->mac =
        derive_mac(join({cluster.name, request.node->name, request.interface->network}, "/"), used);
    used.emplace(request.interface->mac, request.node->name);
  }
}

void claim_written_addresses(const Network& network, const std::vector<Request*>& requests, AddressPlan& plan) {
  for (auto* request : requests) {
    const Field field = request->field["address"];
    const auto first = field.ipv4();
    request->has_address = field || network.mode == NetworkMode::bridge;
    if (!field && network.mode == NetworkMode::bridge) {
      field.fail(fmt::format("required on the bridge \"{}\", where k8slab cannot tell which addresses are free",
                             network.name));
    } else if (first && network.subnet_is_open && network.mode != NetworkMode::existing) {
      field.fail(fmt::format("a fixed address needs a cidr on the network \"{}\"", network.name));
    } else if (first) {
      request->interface->address = *first + request->index_in_group;
      if (const auto problem = plan.claim(request->interface->address, request->node->name)) field.fail(*problem);
    }
  }
}

void derive_addresses(const Network& network, const NetworkFacts& facts, const std::vector<Request*>& requests,
                      std::size_t block_count, AddressPlan& plan) {
  const auto assign_each = [&](const std::function<std::optional<Ip>(const Request&)>& take) {
    for (auto* request : requests) {
      if (request->has_address) continue;
      const auto address = take(*request);
      request->has_address = address.has_value();
      request->interface->address = address.value_or(Ip());
    }
  };
  assign_each([&](const Request& request) {
    const auto held = facts.held.find(request.interface->mac);
    return held != facts.held.end() && !plan.claim(held->second, request.node->name) ? std::optional(held->second)
                                                                                     : std::nullopt;
  });
  assign_each([&](const Request& request) {
    const auto block = plan.block(request.block, block_count);
    const Ip address = block.first + request.index_in_block;
    return block.contains(address) && plan.offer(address, request.node->name) ? std::optional(address) : std::nullopt;
  });
  assign_each([&](const Request& request) {
    const auto address = plan.claim_any(request.node->name);
    if (!address) request.field.fail(fmt::format("{} has too few addresses for these nodes", network.cidr.str()));
    return address;
  });
}

void claim_vip(const Field& field, const Network& network, const NetworkFacts& facts, bool needed, AddressPlan& plan,
               std::optional<Ip>& vip) {
  const std::string owner = "the VIP";
  if (vip && network.subnet_is_open && network.mode != NetworkMode::existing) {
    field.fail("a fixed VIP needs a cidr on the first network");
  } else if (vip) {
    if (const auto problem = plan.claim(*vip, owner)) field.fail(*problem);
  } else if (needed && network.mode == NetworkMode::bridge) {
    field.fail("required on a bridge, where k8slab cannot tell which addresses are free");
  } else if (needed || facts.held_vip) {
    const Ip usual = facts.held_vip.value_or(network.cidr.base + 2);
    vip = plan.offer(usual, owner) ? usual : plan.claim_any(owner);
    if (!vip) field.fail(fmt::format("{} has no address left for the VIP", network.cidr.str()));
  }
}

/// 10.17.3.200 becomes fd00:17:3::200 where the digits allow it, so that the two are easy to match.
Ip paired_ipv6(const Network& network, Ip address) {
  const auto offset = static_cast<std::uint64_t>(network.cidr.offset_of(address));
  return network.cidr6->base + *parse_unsigned(std::to_string(offset), 16);
}

}  // namespace

void assign_interfaces(const Field& root, const HostFacts& facts, std::vector<Group>& groups, Cluster& cluster) {
  auto requests = make_requests(groups, cluster);
  assign_macs(requests, cluster);
  const auto block_count = 1 + groups.size() - std::ranges::count(groups, Role::control_plane, &Group::role);
  const bool needs_vip =
      std::ranges::any_of(requests, [](const auto& r) { return r.block == 0 && r.index_in_block > 0; });

  for (const auto& network : cluster.networks) {
    const NetworkFacts known = facts.contains(network.name) ? facts.at(network.name) : NetworkFacts();
    std::vector<Request*> on_network;
    for (auto& request : requests) {
      if (request.interface->network == network.name) on_network.push_back(&request);
    }
    AddressPlan plan(network);
    for (const Ip address : known.taken) plan.avoid(address);
    for (const auto& addon : cluster.addons) {
      for (const auto& range : addon.addresses) plan.reserve(range, "MetalLB's pool");
    }
    claim_written_addresses(network, on_network, plan);
    if (&network == &cluster.networks.front()) {
      claim_vip(root["kubernetes"]["vip"], network, known, needs_vip, plan, cluster.kubernetes.vip);
    }
    derive_addresses(network, known, on_network, block_count, plan);
    for (auto* request : on_network) {
      auto& interface = *request->interface;
      if (!network.cidr6 || !network.cidr.contains(interface.address)) continue;
      interface.address6 = paired_ipv6(network, interface.address);
      if (interface.address6 == network.gateway6())
        request->field["address"].fail("its IPv6 twin would be the gateway's, " + network.gateway6().str());
    }
  }
}

}  // namespace k8slab
