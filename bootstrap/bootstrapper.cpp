#include "bootstrap/bootstrapper.h"

#include "bootstrap/kubeadm/kubeadm.h"
#include "bootstrap/talos/talos.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"

namespace k8slab {

std::unique_ptr<Bootstrapper> make_bootstrapper(const Cluster& cluster, Secrets& secrets, const Tuning& tuning) {
  if (cluster.distro == Distro::talos) return std::make_unique<Talos>(cluster, secrets, tuning);
  return std::make_unique<Kubeadm>(cluster, secrets, tuning);
}

TlsCredentials obtain_admin(Secrets& secrets, const Identity& authority) {
  const Identity admin = secrets.obtain_identity(
      "admin", [&] { return issue_client(authority, {"k8slab-admin", "system:masters"}, KeyType::ecdsa); });
  return {authority.certificate, admin.certificate, admin.key};
}

TlsCredentials stored_admin(const Secrets& secrets) {
  return {secrets.at("ca.crt"), secrets.at("admin.crt"), secrets.at("admin.key")};
}

std::string kubeconfig_of(const Cluster& cluster, const TlsCredentials& admin) {
  return to_yaml(make_kubeconfig(context_name(cluster.name), cluster.api_url(), admin));
}

}  // namespace k8slab
