#include <fmt/format.h>

#include <algorithm>

#include "cluster/sections.h"

namespace k8slab {
namespace {

Port read_port(const Field& field, const std::string& usual_node) {
  if (!field.is_map()) {
    const auto parse = [&](const std::string& text) { return parse_port(text, usual_node); };
    return field.parsed(parse, "[LOCAL_PORT:]api, [LOCAL_PORT:]PORT or [LOCAL_PORT:]NODE:PORT").value_or(Port());
  }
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
    Port port = read_port(field, usual_node);
    if (!port.node.empty()) port.node = full_node_name(field, port.node, cluster);
    const auto has_its_place = [&](const Port& other) { return other.local.str() == port.local.str(); };
    if (port.local.port != 0 && std::ranges::any_of(cluster.ports, has_its_place))
      field.fail(fmt::format("another entry, or the registry, has the local port {}", port.local.port));
    cluster.ports.push_back(port);
  }
  if (cluster.ports.size() > 100) root["ports"].fail("more than the limit of 100 ports");
}

}  // namespace k8slab
