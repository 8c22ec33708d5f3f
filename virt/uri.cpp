#include "virt/uri.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/folders.h"
#include "core/http.h"

namespace k8slab {
namespace {

StringMap parse_parameters(const std::string& query) {
  StringMap parameters;
  for (const auto& pair : split(query, '&')) {
    const auto equals = pair.find('=');
    if (equals == std::string::npos) continue;
    const std::string name = replace_all(pair.substr(0, equals), "knownhosts", "known_hosts");
    std::string value = url_decode(pair.substr(equals + 1));
    if (name == "keyfile" || name == "known_hosts" || name == "pkipath" || name == "command")
      value = expand_home(value);
    if ((name == "keyfile" || name == "known_hosts" || name == "pkipath") && !std::filesystem::exists(value)) {
      throw Error(fmt::format("the libvirt URI's {} is {}, which does not exist", name, value));
    }
    parameters[name] = value;
  }
  return parameters;
}

}  // namespace

LibvirtUri LibvirtUri::parse(const std::string& text) {
  const auto scheme_end = text.find("://");
  // An alias from libvirt.conf has no parts.
  if (scheme_end == std::string::npos) return {.path = text};

  const auto query = std::min(text.find('?'), text.size());
  const auto path = std::min(text.find('/', scheme_end + 3), query);
  LibvirtUri uri{.scheme = text.substr(0, scheme_end),
                 .host = text.substr(scheme_end + 3, path - scheme_end - 3),
                 .path = text.substr(path, query - path),
                 .parameters = parse_parameters(text.substr(std::min(query + 1, text.size())))};
  if (const auto at = uri.host.rfind('@'); at != std::string::npos) {
    uri.user = uri.host.substr(0, at);
    uri.host.erase(0, at + 1);
  }
  if (const auto colon = uri.host.rfind(':'); colon != std::string::npos && !uri.host.ends_with(']')) {
    uri.port = uri.host.substr(colon + 1);
    uri.host.erase(colon);
  }
  return uri;
}

std::string LibvirtUri::str() const {
  if (scheme.empty()) return path;
  Strings pairs;
  for (const auto& [name, value] : parameters) pairs.push_back(name + "=" + url_encode(value));
  return scheme + "://" + (user.empty() ? "" : user + "@") + host + (port.empty() ? "" : ":" + port) + path +
         (pairs.empty() ? "" : "?" + join(pairs, "&"));
}

Strings LibvirtUri::ssh_command() const {
  if (!contains(scheme, "ssh") || is_local()) return {};
  const auto parameter = [&](const char* name) { return parameters.contains(name) ? parameters.at(name) : ""; };
  // Many connections are made in the background, where none can ask for a password.
  Strings command{parameter("command").empty() ? "ssh" : parameter("command"), "-o", "BatchMode=yes"};
  const auto add_option = [&](bool wanted, const char* flag, const std::string& value) {
    if (wanted) command.insert(command.end(), {flag, value});
  };
  add_option(!user.empty(), "-l", url_decode(user));
  add_option(!port.empty(), "-p", port);
  add_option(!parameter("keyfile").empty(), "-i", parameter("keyfile"));
  add_option(!parameter("known_hosts").empty(), "-o", "UserKnownHostsFile=\"" + parameter("known_hosts") + "\"");
  add_option(parameter("no_verify") == "1", "-o", "StrictHostKeyChecking=no");
  command.insert(command.end(), {"--", host.starts_with('[') ? host.substr(1, host.size() - 2) : host});
  return command;
}

}  // namespace k8slab
