#include "bootstrap/secrets.h"

#include "core/error.h"

namespace k8slab {

Damaged lost_secret(const std::string& name) {
  return Damaged("the cluster's secrets.json is damaged: it lacks " + name, lost_secrets_remedy);
}

const std::string& Secrets::at(const std::string& name) const {
  if (!values.contains(name)) throw lost_secret(name);
  return values.at(name);
}

const std::string& Secrets::obtain(const std::string& name, const std::function<std::string()>& make) {
  if (!values.contains(name)) values[name] = make();
  return values.at(name);
}

Identity Secrets::obtain_identity(const std::string& name, const std::function<Identity()>& make) {
  if (!values.contains(name + ".crt")) {
    const Identity identity = make();
    values[name + ".crt"] = identity.certificate;
    values[name + ".key"] = identity.key;
  }
  return {at(name + ".crt"), at(name + ".key")};
}

Identity Secrets::obtain_authority(const std::string& name, const Subject& subject, KeyType type) {
  return obtain_identity(name, [&] { return make_authority(subject, type); });
}

}  // namespace k8slab
