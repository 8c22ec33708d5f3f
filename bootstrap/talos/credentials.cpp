#include "bootstrap/talos/credentials.h"

#include "core/digest.h"

namespace k8slab {
namespace {

std::string random_secret() {
  return base64(random_bytes(32));
}

}  // namespace

TalosCredentials::TalosCredentials(Secrets& secrets)
    : cluster_id(secrets.obtain("talos/cluster-id",
                                [] { return replace_all(replace_all(random_secret(), "+", "-"), "/", "_"); })),
      cluster_secret(secrets.obtain("talos/cluster-secret", random_secret)),
      bootstrap_token(secrets.obtain("token", generate_token)),
      machine_token(secrets.obtain("talos/machine-token", generate_token)),
      encryption_secret(secrets.obtain("talos/secretbox", random_secret)),
      service_account_key(secrets.obtain("sa.key", [] { return generate_key(KeyType::rsa); })),
      os(secrets.obtain_authority("talos/ca", {.organisation = "talos"}, KeyType::ed25519)),
      kubernetes(secrets.obtain_authority("ca", {.organisation = "kubernetes"}, KeyType::ecdsa)),
      aggregator(secrets.obtain_authority("front-proxy-ca", {.organisation = "front-proxy"}, KeyType::ecdsa)),
      etcd(secrets.obtain_authority("etcd/ca", {.organisation = "etcd"}, KeyType::ecdsa)),
      kubernetes_admin(obtain_admin(secrets, kubernetes)) {
  const Identity admin = secrets.obtain_identity(
      "talos/admin", [&] { return issue_client(os, {.organisation = "os:admin"}, KeyType::ed25519); });
  os_admin = {os.certificate, admin.certificate, admin.key};
}

Json TalosCredentials::bundle() const {
  return {{"cluster", {{"id", cluster_id}, {"secret", cluster_secret}}},
          {"secrets", {{"bootstraptoken", bootstrap_token}, {"secretboxencryptionsecret", encryption_secret}}},
          {"trustdinfo", {{"token", machine_token}}},
          {"certs",
           {{"etcd", talos_identity(etcd)},
            {"k8s", talos_identity(kubernetes)},
            {"k8saggregator", talos_identity(aggregator)},
            {"k8sserviceaccount", {{"key", talos_pem(service_account_key)}}},
            {"os", talos_identity(os)}}}};
}

std::string talos_pem(const std::string& pem) {
  // Talos picks its parser by the label, and 1.7 does not know OpenSSL's plain "PRIVATE KEY".
  return base64(
      replace_all(replace_all(pem, "BEGIN PRIVATE", "BEGIN ED25519 PRIVATE"), "END PRIVATE", "END ED25519 PRIVATE"));
}

Json talos_identity(const Identity& identity) {
  return {{"crt", talos_pem(identity.certificate)}, {"key", talos_pem(identity.key)}};
}

}  // namespace k8slab
