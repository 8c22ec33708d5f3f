#include "bootstrap/kubeadm/credentials.h"

namespace k8slab {

KubeadmCredentials::KubeadmCredentials(const Cluster& cluster, Secrets& secrets)
    : token(secrets.obtain("token", generate_token)), ssh(cluster, secrets) {
  for (const auto& [name, common_name] :
       StringMap{{"ca", "kubernetes"}, {"front-proxy-ca", "front-proxy-ca"}, {"etcd/ca", "etcd-ca"}}) {
    const Identity authority = secrets.obtain_authority(name, {common_name}, KeyType::ecdsa);
    pki[name + ".crt"] = authority.certificate;
    pki[name + ".key"] = authority.key;
  }
  pki["sa.key"] = secrets.obtain("sa.key", [] { return generate_key(KeyType::ecdsa); });
  pki["sa.pub"] = secrets.obtain("sa.pub", [&] { return public_key_of(pki["sa.key"]); });
  admin = obtain_admin(secrets, {pki["ca.crt"], pki["ca.key"]});
}

}  // namespace k8slab
