#include "bootstrap/bootstrapper.h"

#include "bootstrap/kubeadm/kubeadm.h"
#include "bootstrap/talos/talos.h"

namespace k8slab {

std::unique_ptr<Bootstrapper> make_bootstrapper(const Cluster& cluster, Secrets& secrets, bool emulated) {
  if (cluster.distro == Distro::talos) return std::make_unique<Talos>(cluster, secrets);
  return std::make_unique<Kubeadm>(cluster, secrets, emulated);
}

TlsCredentials obtain_admin(Secrets& secrets, const Identity& authority) {
  const Identity admin = secrets.obtain_identity("admin", [&] {
    return issue_client(authority, {"k8slab-admin", "system:masters"}, KeyType::ecdsa);
  });
  return {authority.certificate, admin.certificate, admin.key};
}

}  // namespace k8slab
