#include "snapshots/passwords.h"

#include <algorithm>

#include "bootstrap/notes.h"
#include "core/digest.h"
#include "core/http.h"
#include "images/mirrors.h"

namespace k8slab {
namespace {

/// The digest of the nodes' settings that a journal has where there are no mirrors, logins, authorities or proxy.
std::string digest_of_plain_settings(const Json& described) {
  std::string registry = text_at(described, "/registry");
  for (const auto& node : field_at(described, "/nodes")) {
    if (registry.empty() || text_at(node, "/role") != to_string(Role::control_plane)) continue;
    registry += " " + Endpoint{text_at(node, "/address"), registry_port}.str();
    break;
  }
  return sha256(Json::array({StringMap(), StringMap(), Strings(), StringMap(), registry}).dump());
}

}  // namespace

bool gives_passwords(const Cluster& cluster) {
  const auto has_login = [](const std::string& url) { return printable_url(url) != url; };
  return !cluster.trust.logins.empty() || has_login(cluster.proxy.url) ||
         std::ranges::any_of(registry_mirrors_for_nodes(cluster.mirrors),
                             [&](const auto& mirror) { return has_login(mirror.second); });
}

void note_passwords(Journal& journal, const Cluster& cluster, bool is_new) {
  const bool had_them =
      !is_new && may_hold_passwords({{notes::cluster, journal.section(notes::cluster)}}, describe(cluster));
  journal.set(notes::cluster, "passwords", had_them || gives_passwords(cluster));
}

bool may_hold_passwords(const Json& journal, const Json& described) {
  if (const Json noted = field_at(journal, "/cluster/passwords"); noted.is_boolean()) return noted;
  // A journal without that note has only a digest of the settings, which can prove no more than that they were plain.
  const Json digest = field_at(journal, "/cluster/node settings");
  // It is set before kubeadm's nodes get any, but Talos has them from its first boot.
  if (digest.is_null()) return text_at(described, "/distro") == traits_of(Distro::talos).name;
  return digest != digest_of_plain_settings(described);
}

}  // namespace k8slab
