#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "cluster/sections.h"

namespace k8slab {
namespace {

constexpr std::size_t most_ports = 100;

/// "8000-8001:80-81" stands for "8000:80" and "8001:81". Nothing if its ranges differ in length.
Strings with_ranges_spread(const std::string& text) {
  static const std::regex range(R"((^|:)(\d{1,5})-(\d{1,5})(?=:|/|$))");
  const std::vector<std::smatch> ranges(std::sregex_iterator(text.begin(), text.end(), range), std::sregex_iterator{});
  const auto span = [](const std::smatch& it) { return std::stoi(it.str(3)) - std::stoi(it.str(2)); };
  if (ranges.empty()) return {text};
  Strings texts;
  if (span(ranges.front()) != span(ranges.back())) return texts;
  for (int step = 0; step <= span(ranges.front()) && texts.size() <= most_ports; ++step) {
    std::string& one = texts.emplace_back();
    for (const auto& it : ranges) one += it.prefix().str() + it.str(1) + std::to_string(std::stoi(it.str(2)) + step);
    one += ranges.back().suffix().str();
  }
  return texts;
}

std::vector<Port> read_short_ports(const Field& field, const std::string& usual_node) {
  if (const std::string text = lower(field.text()); text.ends_with("/udp") || text.ends_with("/sctp")) {
    field.fail("only TCP is forwarded; reach this port at the node's own address, which `k8slab status` shows");
    return {};
  }
  const auto parse = [&](const std::string& text) -> std::optional<std::vector<Port>> {
    std::vector<Port> ports;
    for (const auto& one : with_ranges_spread(text)) {
      const auto port = parse_port(one, usual_node);
      if (!port) return std::nullopt;
      ports.push_back(*port);
    }
    return ports.empty() ? std::nullopt : std::optional(ports);
  };
  return field.parsed(parse, "[LOCAL_PORT:]api, [LOCAL_PORT:]PORT or [LOCAL_PORT:]NODE:PORT")
      .value_or(std::vector<Port>());
}

Port read_port(const Field& field, const std::string& usual_node) {
  field.allow_keys({"port", "node", "local", "address"});
  Port port{.port = api_port};
  if (lower(field.required("port").text()) == "api") {
    field.refuse_keys({"node"}, "the API has an address of its own");
  } else {
    port = {.node = lower(field["node"].text(usual_node)), .port = field["port"].integer(1, 1, highest_port)};
  }
  port.local.port = field["local"].integer(port.port, 0, highest_port);
  if (const auto address = field["address"].ip()) port.local.host = address->str();
  return port;
}

std::string full_node_name(const Field& field, const std::string& name, const Cluster& cluster) {
  Strings names;
  for (const auto& node : cluster.nodes) {
    if (is_name_of(name, node, node.domain, cluster.name)) return node.name;
    names.push_back(node.name);
  }
  field.fail(fmt::format("there is no node {}; {}", name, suggest(name, names)));
  return name;
}

void read_registry(const Field& field, Cluster& cluster) {
  if (field.is_map()) {
    field.allow_keys({"port"});
  } else if (!field.boolean(false)) {
    return;
  }
  const int local = field["port"].integer(registry_port, 1024, highest_port);
  cluster.registry = fmt::format("localhost:{}", local);
  cluster.ports.push_back({{"127.0.0.1", local}, cluster.first_control_plane().name, registry_port, true});
  if (std::ranges::count(cluster.addons, registry_addon, &Addon::name) > 0)
    field.fail(fmt::format("it is the add-on {}, so give yours of that name another", registry_addon));
  cluster.addons.insert(cluster.addons.begin(), {registry_addon, ClusterRegistry{}});
}

}  // namespace

void read_ports(const Field& root, Cluster& cluster) {
  if (cluster.nodes.empty()) return;
  read_registry(root["registry"], cluster);
  // An ingress with host ports runs there, and any node answers for a NodePort.
  const auto worker = std::ranges::find(cluster.nodes, Role::worker, &Node::role);
  const std::string usual_node = (worker != cluster.nodes.end() ? *worker : cluster.first_control_plane()).name;
  for (const auto& field : root["ports"].items()) {
    for (Port port : field.is_map() ? std::vector{read_port(field, usual_node)} : read_short_ports(field, usual_node)) {
      if (!port.node.empty()) port.node = full_node_name(field, port.node, cluster);
      const auto has_its_place = [&](const Port& other) { return other.local.str() == port.local.str(); };
      if (port.local.port != 0 && std::ranges::any_of(cluster.ports, has_its_place))
        field.fail(fmt::format("another entry, or the registry, has the local port {}", port.local.port));
      cluster.ports.push_back(port);
    }
    if (cluster.ports.size() > most_ports)
      return root["ports"].fail(fmt::format("more than the limit of {} ports", most_ports));
  }
}

}  // namespace k8slab
