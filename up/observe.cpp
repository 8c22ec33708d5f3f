#include "up/observe.h"

#include <fmt/format.h>

#include <algorithm>

#include "addons/addon.h"
#include "core/log.h"
#include "images/logins.h"
#include "playbooks/ansible.h"
#include "state/port_keeper.h"
#include "up/placement.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Only what a stopped node is about to boot from is read, so that a running cluster costs no transfer.
void observe_volumes(const Hypervisor& hypervisor, const std::string& cluster, ObservedHost& host) {
  const Pool& pool = *hypervisor.pool;
  for (const auto& volume : hypervisor.volumes_of(cluster)) {
    if (pool.has_whole(volume)) host.volumes.insert(volume);
  }
  std::map<std::string, bool> verdicts;
  const auto is_sound = [&](const std::string& volume) {
    if (!verdicts.contains(volume))
      verdicts[volume] = volume.ends_with(".raw") ? pool.length(volume) > 0 : is_intact(pool, volume);
    return verdicts[volume];
  };
  for (const auto& domain : host.domains) {
    const bool is_off = domain.power == Power::off;
    const std::string root = root_volume(domain.name);
    if (!host.volumes.contains(root)) continue;
    for (const auto& volume : domain.mark->volumes) {
      if (is_off && volume.ends_with(".iso") && !is_sound(volume)) host.volumes.erase(volume);
    }
    for (const auto& volume : backing_chain(pool, root)) {
      if ((is_shared_volume(volume) || is_layer(volume)) && (!pool.has_whole(volume) || (is_off && !is_sound(volume))))
        host.lost_backing.try_emplace(root, volume);
    }
  }
}

ObservedHost observe_host(const Hypervisor& hypervisor, const std::string& cluster) {
  const Pool& pool = *hypervisor.pool;
  ObservedHost host{hypervisor.host,    hypervisor.platform, pool.name(), pool.exists() && !pool.is_active(), {},
                    hypervisor.networks};
  std::ranges::copy_if(hypervisor.domains, std::back_inserter(host.domains),
                       [&](const DomainInfo& domain) { return belongs_to(domain.mark, cluster); });
  observe_volumes(hypervisor, cluster, host);
  return host;
}

}  // namespace

void observe_work(const Cluster& cluster, Observed& observed) {
  if (const Addon& cni = cluster.kubernetes.cni; is_installed_by_manifest(cni, cluster.distro))
    observed.manifests.push_back({{"CNI", addon_signature(cni, cluster)}, cni, true});
  for (const auto& addon : cluster.addons)
    observed.manifests.push_back({{addon.key(), addon_signature(addon, cluster)}, addon});
  for (const auto& playbook : cluster.playbooks) {
    const std::string key =
        fmt::format("playbook {} ({})", observed.playbooks.size() + 1, Path(playbook.file).filename().string());
    observed.playbooks.push_back({{key, playbook_signature(playbook)}, playbook});
  }
}

void inspect_hypervisors(Hypervisors& hypervisors) {
  for (auto& hypervisor : hypervisors) {
    hypervisor.platform = hypervisor.connection.platform();
    if (hypervisor.host.accel == Accel::kvm && !hypervisor.platform.kvm) {
      throw Error(
          "the file asks for `accel: kvm`, but KVM cannot work on " + hypervisor.host.uri,
          "Turn on virtualisation in the firmware, or nested virtualisation for this VM; or use `accel: auto`.");
    }
    if (hypervisor.host.accel == Accel::tcg) hypervisor.platform.kvm = false;
    if (hypervisor.platform.arch != hypervisors.front().platform.arch)
      throw Error("the hosts of one cluster must share one architecture");
    hypervisor.pool.emplace(hypervisor.connection, hypervisor.host.pool).refresh();
  }
}

Situation observe(const ClusterFile& file, Hypervisors& hypervisors, const ClusterFolder& folder) {
  Situation situation{resolve_on(hypervisors, file)};
  Observed& observed = situation.observed;
  for (const auto& hypervisor : hypervisors) observed.hosts.push_back(observe_host(hypervisor, folder.cluster()));
  // Otherwise the journal is what an earlier cluster of this name left.
  if (!marks_of(hypervisors, folder.cluster()).empty()) observed.journal = folder.journal().sections();
  look_up_logins(situation.cluster.trust);
  observe_work(situation.cluster, observed);
  observed.are_ports_closed = kept_ports(folder).empty();
  return situation;
}

std::map<std::string, bool> ask_about_reboots(const Plan& plan, const Bootstrapper& bootstrapper,
                                              Hypervisors& hypervisors) {
  std::map<std::string, bool> answers;
  // The present release may not know the next one's configuration.
  if (!plan.all<step::UpgradeImage>().empty()) return answers;
  for (const auto& step : plan.all<step::Reconfigure>()) {
    const Node& node = plan.cluster.node(step.node);
    Hypervisor& hypervisor = hypervisor_named(hypervisors, node.host);
    if (const auto* domain = hypervisor.domain(node.domain); domain == nullptr || domain->power != Power::running)
      continue;
    try {
      const Endpoint api = hypervisor.router.reach(node.address(), plan.cluster.traits().management_port);
      answers[node.name] = bootstrapper.must_reboot(node, api, std::chrono::seconds(10));
    } catch (const ConnectionError& error) {
      // The step asks again, with more patience.
      log_debug(error.message);
    }
  }
  return answers;
}

Situation foresee(const ClusterFile& file, Hypervisors& hypervisors, const ClusterFolder& folder,
                  const Restore& restore) {
  const Instances discarded = instances_of(hypervisors, folder.cluster());
  for (auto& hypervisor : hypervisors)
    std::erase_if(hypervisor.domains,
                  [&](const DomainInfo& domain) { return belongs_to(domain.mark, folder.cluster()); });
  for (const auto& instance : restore.instances()) {
    hypervisor_named(hypervisors, instance.hypervisor->host.name)
        .domains.push_back({.name = instance.domain, .power = Power::running, .mark = instance.mark});
  }
  Situation situation = observe(file, hypervisors, folder);
  for (auto& hypervisor : hypervisors) hypervisor.look();

  situation.observed.journal.update(restore.snapshot().journal);
  for (auto& host : situation.observed.hosts) {
    host.lost_backing.clear();
    for (const auto& instance : discarded) {
      for (const auto& disk : instance.disks()) host.volumes.erase(disk);
    }
    for (const auto& domain : host.domains)
      host.volumes.insert(domain.mark->volumes.begin(), domain.mark->volumes.end());
  }
  return situation;
}

}  // namespace k8slab
