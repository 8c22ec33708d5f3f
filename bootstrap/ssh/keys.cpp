#include "bootstrap/ssh/keys.h"

#include <fmt/format.h>

namespace k8slab {
namespace {

constexpr const char* login_name = "ssh/login";

std::string host_key_name(const Guest& guest) {
  return "ssh/host/" + guest.name;
}

}  // namespace

SshKeys::SshKeys(const Cluster& cluster, Secrets& secrets) : login_key(secrets.obtain(login_name, generate_ssh_key)) {
  const auto public_key = [&](const std::string& name) {
    return secrets.obtain(name + ".pub", [&] { return ssh_public_key_of(secrets.at(name)); });
  };
  for (const auto& node : cluster.nodes) {
    if (node.blank) continue;
    const std::string host_key = secrets.obtain(host_key_name(node), generate_ssh_key);
    node_keys[node.name] = {public_key(login_name), host_key, public_key(host_key_name(node))};
  }
}

Documents SshKeys::client_files(const Cluster& cluster) const {
  std::string known_hosts;
  for (const auto& node : cluster.nodes) {
    if (!node.blank)
      known_hosts += fmt::format("{} {}\n", node.address().str(), node_keys.at(node.name).host_public_key);
  }
  return {{"id_ed25519", login_key}, {"known_hosts", known_hosts}};
}

Strings own_secrets(const Guest& guest) {
  return {host_key_name(guest), host_key_name(guest) + ".pub"};
}

SshLogin stored_login(const Secrets& secrets, const std::string& user, const Guest& guest) {
  return {user, secrets.at(login_name), secrets.at(host_key_name(guest) + ".pub")};
}

}  // namespace k8slab
