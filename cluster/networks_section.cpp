#include <fmt/format.h>

#include <algorithm>

#include "cluster/allocation.h"
#include "cluster/sections.h"

namespace k8slab {
namespace {

NetworkMode read_mode(const Field& field) {
  if (field["existing"]) return NetworkMode::existing;
  const auto name = field["mode"].choice({"nat", "route", "isolated", "bridge"}, "nat");
  for (const auto mode : {NetworkMode::route, NetworkMode::isolated, NetworkMode::bridge}) {
    if (to_string(mode) == name) return mode;
  }
  return NetworkMode::nat;
}

void check_keys_suit_mode(const Field& field, NetworkMode mode) {
  if (mode == NetworkMode::existing) {
    field.refuse_keys({"mode", "bridge", "gateway", "dns", "mtu", "dhcp"},
                      "an existing network has its own; change it with `virsh net-edit`");
  } else if (mode == NetworkMode::bridge) {
    field.refuse_keys({"dhcp"}, "libvirt runs no DHCP on the host's own bridge");
    field.required("bridge");
    field.required("cidr");
  } else {
    field.refuse_keys({"gateway"}, "only for `mode: bridge`; here the gateway is the subnet's first address");
  }
}

std::string read_bridge(const Field& field, const std::string& libvirt_name) {
  const auto parse = [](const std::string& name) {
    const bool valid = !name.empty() && name.size() <= 15 && has_only(name, "._-");
    return valid ? std::optional(name) : std::nullopt;
  };
  return field.parsed(parse, "an interface name of at most 15 characters").value_or(generated_bridge(libvirt_name));
}

std::string read_domain(const Field& field) {
  const auto parse = [](const std::string& text) {
    const std::string domain = lower(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
    return std::ranges::all_of(split(domain, '.'), is_dns_label) ? std::optional(domain) : std::nullopt;
  };
  return field.parsed(parse, "a DNS domain such as k8s.test").value_or("");
}

AllowRule read_rule(const Field& field) {
  field.allow_keys({"proto", "ports", "from"});
  AllowRule rule{.protocol = field.required("proto").choice({"tcp", "udp", "sctp", "icmp", "all"}, "tcp")};
  const auto parse_ports = [](const std::string& text) -> std::optional<std::pair<int, int>> {
    const auto parts = split(text, '-');
    const auto first = parse_unsigned(trim(parts.front())).value_or(0);
    const auto last = parse_unsigned(trim(parts.back())).value_or(0);
    if (parts.size() > 2 || first < 1 || first > last || last > 65535) return std::nullopt;
    return std::pair(static_cast<int>(first), static_cast<int>(last));
  };
  std::tie(rule.first_port, rule.last_port) =
      field["ports"].parsed(parse_ports, "a port, or a range such as 30000-32767").value_or(std::pair(0, 0));
  if (field["ports"] && (rule.protocol == "icmp" || rule.protocol == "all")) {
    field["ports"].fail("only tcp, udp and sctp have ports");
  }
  const auto parse_source = [](const std::string& text) {
    const auto address = Ip::parse(text);
    return address ? Cidr::around(*address, address->bits()) : Cidr::parse(text);
  };
  rule.from = field["from"].parsed(parse_source, "an address or a subnet");
  return rule;
}

void read_dhcp(const Field& field, Network& network) {
  if (!field) return;
  field.allow_keys({"start", "end"});
  const auto start = field.required("start").ipv4();
  const auto end = field.required("end").ipv4();
  if (!start || !end) return;
  if (network.subnet_is_open) return field.fail("a DHCP range needs the network's cidr");
  if (*start > *end || *start <= network.gateway || *end >= network.cidr.last()) {
    return field.fail(fmt::format("{} to {} is not a range inside {}, after its gateway", start->str(), end->str(),
                                  network.cidr.str()));
  }
  network.dhcp = {*start, *end};
}

/// Until the host is asked, an existing network is taken to be around the first address that the file puts on it.
std::optional<Cidr> guess_existing_subnet(const Field& root, const Network& network, bool is_first) {
  for (const auto& group : root["nodes"].items()) {
    for (const auto& interface : group["interfaces"].items()) {
      const auto address = interface["address"].ipv4();
      if (address && (interface["network"] ? interface["network"].label() == network.name : is_first)) {
        return Cidr::around(*address, 24);
      }
    }
  }
  return std::nullopt;
}

void choose_subnet(const Field& root, const Field& field, const HostFacts& facts, const Cluster& cluster,
                   Network& network) {
  const auto subnets = read_subnets(field["cidr"]);
  network.subnet_is_open = !field["cidr"];
  if (subnets.size() > 1) network.cidr6 = subnets[1];
  if (const auto known = facts.find(network.name); known != facts.end()) {
    if (!subnets.empty() && subnets[0] != known->second.cidr) {
      field["cidr"].fail(
          fmt::format("libvirt's network {} has the subnet {}", network.libvirt_name, known->second.cidr.str()));
    }
    network.cidr = known->second.cidr;
    network.gateway = known->second.gateway;
    return;
  }
  auto subnet = subnets.empty() ? std::nullopt : std::optional(subnets[0]);
  if (!subnet && network.mode == NetworkMode::existing)
    subnet = guess_existing_subnet(root, network, cluster.networks.empty());
  if (!subnet) {
    auto used = subnets_of(cluster);
    for (const auto& other : root["networks"].items())
      std::ranges::copy(read_subnets(other["cidr"]), std::back_inserter(used));
    subnet = free_subnet(network.libvirt_name, used);
  }
  network.cidr = *subnet;
  network.gateway = field["gateway"].ipv4().value_or(network.cidr.base + 1);
}

void check_subnets(const Field& root, const Field& field, const Network& network, const Cluster& cluster) {
  const Field place = field["cidr"];
  if (network.cidr.prefix < 8 || network.cidr.prefix > 29) place.fail("expected a prefix from /8 to /29");
  if (network.cidr6 && network.cidr6->prefix != 64) place.fail("an IPv6 subnet must be a /64");
  if (!network.cidr.contains(network.gateway)) field["gateway"].fail("is outside " + network.cidr.str());
  const auto check_against = [&](const Field& blamed, const std::string& what, const std::vector<Cidr>& others) {
    for (const auto& other : others) {
      for (const auto& own : subnets_of(network)) {
        if (!own.overlaps(other)) continue;
        blamed.fail(fmt::format("{} {} overlaps the network \"{}\", {}", what, other.str(), network.name, own.str()));
      }
    }
  };
  const Field pods = root["kubernetes"]["podSubnet"];
  const Field services = root["kubernetes"]["serviceSubnet"];
  check_against(pods ? pods : place, "the pod subnet", cluster.kubernetes.pod_subnets);
  check_against(services ? services : place, "the service subnet", cluster.kubernetes.service_subnets);
  for (const auto& other : cluster.networks) {
    check_against(place, fmt::format("the network \"{}\",", other.name), subnets_of(other));
    if (other.name == network.name) field.fail(fmt::format("a second network named \"{}\"", network.name));
  }
}

Network read_network(const Field& root, const Field& field, const HostFacts& facts, const Cluster& cluster) {
  field.allow_keys({"name", "mode", "existing", "bridge", "cidr", "gateway", "domain", "dns", "mtu", "dhcp", "allow"});
  Network network;
  network.name = cluster.networks.empty() ? field["name"].label("main") : field.required("name").label();
  network.mode = read_mode(field);
  check_keys_suit_mode(field, network.mode);
  network.libvirt_name = field["existing"].text(cluster.name + "-" + network.name);
  if (network.mode != NetworkMode::existing) network.bridge = read_bridge(field["bridge"], network.libvirt_name);
  choose_subnet(root, field, facts, cluster, network);
  check_subnets(root, field, network, cluster);

  network.domain = read_domain(field["domain"]);
  // systemd-resolved asks DNS for a bare name only by way of a search domain.
  const bool has_own_dns = network.has_dhcp() && network.mode != NetworkMode::existing;
  if (!field["domain"] && has_own_dns && cluster.networks.empty()) network.domain = cluster.name + ".internal";
  for (const auto& server : field["dns"].items()) network.dns.push_back(server.ip().value_or(Ip()));
  network.mtu = field["mtu"].integer(0, network.cidr6 ? 1280 : 576, 65520);
  read_dhcp(field["dhcp"], network);
  if (field["allow"]) network.allow.emplace();
  for (const auto& rule : field["allow"].items()) network.allow->push_back(read_rule(rule));
  if (cluster.hosts.size() > 1 && network.mode != NetworkMode::bridge && network.mode != NetworkMode::existing) {
    field.fail("with several hosts, every network must be one they share: `mode: bridge`, or `existing`");
  }
  return network;
}

}  // namespace

void read_networks(const Field& root, const HostFacts& facts, Cluster& cluster) {
  auto fields = root["networks"].items();
  if (fields.empty()) fields.push_back(root["networks"]["main"]);
  if (fields.size() > 8) {
    root["networks"].fail("more than the limit of 8 networks");
    fields.erase(fields.begin() + 8, fields.end());
  }
  for (const auto& field : fields) cluster.networks.push_back(read_network(root, field, facts, cluster));
  if (cluster.kubernetes.dual_stack() && !cluster.networks.front().cidr6) {
    fields.front()["cidr"].fail("dual stack needs an IPv6 subnet here too, as in [10.17.3.0/24, \"fd00:17:3::/64\"]");
  }
}

}  // namespace k8slab
