#include "cluster/sections.h"

namespace k8slab {
namespace {

bool is_public_key(const std::string& line) {
  return contains(line, " AAAA") && (contains(line, "ssh-") || contains(line, "ecdsa-"));
}

}  // namespace

void read_ssh(const Field& ssh, Cluster& cluster) {
  ssh.allow_keys({"user", "authorizedKeys"});
  cluster.ssh_user = ssh["user"].text("k8slab");
  const auto& user = cluster.ssh_user;
  if (user.empty() || user.size() > 32 || std::islower(static_cast<unsigned char>(user[0])) == 0 ||
      user.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    ssh["user"].fail("expected a user name of lower-case letters, digits, _ and -");
  }
  for (const auto& field : ssh["authorizedKeys"].items()) {
    const std::string keys = is_public_key(field.text()) ? field.text() : field.file_content();
    for (const auto& line : split(replace_all(keys, "\xEF\xBB\xBF", ""), '\n')) {
      const std::string key = trim(line);
      if (key.empty() || key.starts_with('#')) continue;
      if (!is_public_key(key)) {
        field.fail(contains(key, "PRIVATE KEY") ? "this is a private key; name the .pub file beside it"
                                                : "expected OpenSSH public keys, one a line");
        break;
      }
      cluster.authorized_keys.push_back(key);
    }
  }
}

}  // namespace k8slab
