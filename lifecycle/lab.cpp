#include "lifecycle/lab.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/kubeadm/credentials.h"
#include "core/log.h"
#include "kube/readiness.h"

namespace k8slab {

Lab::Lab(const Target& target)
    : folder(target.name), sites(connect_to(target.hosts)), members(members_of(sites, target.name)) {
  if (members.empty()) {
    throw Error(fmt::format("{} has no cluster named {}", target.hosts.front().uri, target.name),
                "`k8slab list` shows the clusters, and `k8slab up` makes one.");
  }
  for (const auto& member : members) {
    if (!member.site->pool) member.site->pool.emplace(member.site->connection, member.owner.pool);
  }
}

const Member& Lab::member(const std::string& name) const {
  Strings names;
  for (const auto& member : members) {
    if (member.node.name == name || member.node.domain == name || member.node.domain == folder.cluster() + "-" + name)
      return member;
    names.push_back(member.node.name);
  }
  throw UsageError(fmt::format("the cluster {} has no node {}; {}", folder.cluster(), name, suggest(name, names)));
}

bool Lab::has_keys() const {
  const auto record = folder.record();
  return record && record->id == members.front().owner.id;
}

void Lab::expect_keys() const {
  folder.expect_record();
  if (has_keys()) return;
  throw Error("the keys in " + folder.path().string() + " are those of another cluster of that name",
              "Use the K8SLAB_HOME that it was made with.");
}

Ip Lab::api_address() const {
  return Ip::parse(fact("api")).value_or(Ip());
}

KubeClient Lab::api(Duration patience) const {
  folder.expect_record();
  const StringMap secrets = folder.secrets().values;
  return {api_endpoint(api_address()).https_url(),
          members.front().site->router.reach(api_address(), api_port),
          {secrets.at("ca.crt"), secrets.at("admin.crt"), secrets.at("admin.key")},
          patience};
}

Deadlines Lab::deadlines(std::optional<Duration> chosen) const {
  const bool is_any_emulated = std::ranges::any_of(
      members, [](const Member& member) { return member.owner.fact("libvirt.accel") == to_string(Accel::tcg); });
  return {deadline_factor(is_any_emulated ? Accel::tcg : Accel::kvm), chosen};
}

SshSession Lab::log_in(const Member& member, Duration timeout) const {
  const std::string user = folder.expect_record().ssh_user;
  return {member.site->router.reach(member.node.address(), 22), stored_login(folder.secrets(), user, member.node),
          timeout};
}

std::map<std::string, bool> readiness_of(const Lab& lab) {
  std::map<std::string, bool> ready;
  const auto may_answer = [](const Member& member) {
    return member.node.is_control_plane() && member.power == Power::running;
  };
  if (!lab.has_keys() || std::ranges::none_of(lab.members, may_answer)) return ready;
  try {
    for (const auto& node : lab.api(Duration(0)).list("/api/v1/nodes"))
      ready[text_at(node, "/metadata/name")] = !unmet_condition(node, "Ready");
  } catch (const Error& error) {
    log_debug(error.message);
  }
  return ready;
}

std::set<std::string> clusters_on(const Site& site) {
  std::set<std::string> names;
  for (const auto& domain : site.domains) {
    if (domain.owner) names.insert(domain.owner->cluster);
  }
  for (const auto& network : site.networks) {
    if (network.owner) names.insert(network.owner->cluster);
  }
  return names;
}

}  // namespace k8slab
