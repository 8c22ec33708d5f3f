#pragma once

#include <optional>
#include <string>

#include "core/endpoint.h"
#include "core/json.h"

namespace k8slab {

inline constexpr int highest_port = 65535;

/// A port of the cluster that is offered on this machine.
struct Port {
  /// Port 0 takes any free one.
  Endpoint local{"127.0.0.1"};
  /// Empty for the API.
  std::string node;
  int port = 0;
  bool is_registry = false;
};

/// Reads [[ADDRESS:]LOCAL_PORT:]api or [[ADDRESS:]LOCAL_PORT:]NODE:PORT[/tcp]. Where there is a `usual_node`, the node
/// may be left out.
std::optional<Port> parse_port(const std::string& text, const std::string& usual_node = {},
                               const std::string& usual_address = "127.0.0.1");

void to_json(Json& json, const Port& port);
void from_json(const Json& json, Port& port);

}  // namespace k8slab
