#include "cluster/port.h"

#include "cluster/cluster.h"

namespace k8slab {

std::optional<Port> parse_port(const std::string& text, const std::string& usual_node,
                               const std::string& usual_address) {
  std::string rest = lower(text);
  if (rest.ends_with("/tcp")) rest.erase(rest.rfind('/'));
  // As for Docker, an address may stand in front, and an empty port after it takes any free one.
  const bool has_brackets = rest.starts_with('[') && contains(rest, "]:");
  const std::size_t end = has_brackets ? rest.find("]:") + 1 : rest.find(':');
  const auto address = Ip::parse(has_brackets ? rest.substr(1, end - 2) : rest.substr(0, end));
  if (address && end != std::string::npos) rest.erase(0, end + 1);
  if (address && rest.starts_with(':')) rest.insert(0, "0");

  Strings parts = split(rest, ':');
  const bool is_api = parts.back() == "api";
  if (is_api) parts.push_back(std::to_string(api_port));
  if (!usual_node.empty() && parts.size() <= 2 && parse_unsigned(parts.front()))
    parts.insert(parts.end() - 1, usual_node);
  if (parts.size() == 2) parts.insert(parts.begin(), parts.back());
  if (parts.size() != 3) return std::nullopt;
  const auto local = parse_unsigned(parts[0]);
  const auto port = parse_unsigned(parts[2]);
  if (!local || !port || std::max(*local, *port) > highest_port || *port == 0 || parts[1].empty()) return std::nullopt;
  return Port{{address ? address->str() : usual_address, static_cast<int>(*local)},
              parts[1] == "api" ? "" : parts[1],
              static_cast<int>(*port)};
}

void to_json(Json& json, const Port& port) {
  json = {{"address", port.local.host},
          {"local", port.local.port},
          {"node", port.node},
          {"port", port.port},
          {"registry", port.is_registry}};
}

void from_json(const Json& json, Port& port) {
  port = {{json.at("address"), json.at("local")}, json.at("node"), json.at("port"), json.at("registry")};
}

}  // namespace k8slab
