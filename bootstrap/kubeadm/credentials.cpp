#include "bootstrap/kubeadm/credentials.h"

namespace k8slab {

KubeadmCredentials::KubeadmCredentials(const Cluster& cluster, Secrets& secrets)
    : token(secrets.obtain("token", generate_token)), login_key(secrets.obtain("ssh/login", generate_ssh_key)) {
  for (const auto& [name, common_name] :
       StringMap{{"ca", "kubernetes"}, {"front-proxy-ca", "front-proxy-ca"}, {"etcd/ca", "etcd-ca"}}) {
    const Identity authority = secrets.obtain_authority(name, {common_name}, KeyType::ecdsa);
    pki[name + ".crt"] = authority.certificate;
    pki[name + ".key"] = authority.key;
  }
  pki["sa.key"] = secrets.obtain("sa.key", [] { return generate_key(KeyType::ecdsa); });
  pki["sa.pub"] = secrets.obtain("sa.pub", [&] { return public_key_of(pki["sa.key"]); });
  admin = obtain_admin(secrets, {pki["ca.crt"], pki["ca.key"]});

  const auto public_key = [&](const std::string& name) {
    return secrets.obtain(name + ".pub", [&] { return ssh_public_key_of(secrets.values.at(name)); });
  };
  for (const auto& node : cluster.nodes) {
    if (node.blank) continue;
    const std::string name = "ssh/host/" + node.name;
    const std::string host_key = secrets.obtain(name, generate_ssh_key);
    node_keys[node.name] = {public_key("ssh/login"), host_key, public_key(name)};
  }
}

SshLogin stored_login(const Secrets& secrets, const std::string& user, const Node& node) {
  return {user, secrets.values.at("ssh/login"), secrets.values.at("ssh/host/" + node.name + ".pub")};
}

}  // namespace k8slab
