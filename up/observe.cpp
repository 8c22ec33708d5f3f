#include "up/observe.h"

#include <algorithm>

#include "access/port_keeper.h"
#include "core/log.h"
#include "nodes/ready.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Only what a stopped node is about to boot from is read, so that a running cluster costs no transfer.
void look_for_damage(const Pool& pool, ObservedHost& host) {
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
    if (domain.boot && node_record(*domain.mark).boots_directly) {
      // A run that was cut short may have left its pins on another kernel than the one that it is defined with.
      const Strings pins = boot_pins_of(domain.name);
      for (const auto& [pin, file] : {std::pair(pins[0], domain.boot->kernel), {pins[1], domain.boot->initramfs}}) {
        if (pool.backing_of(pin) != file || !pool.has_whole(file.filename())) host.volumes.erase(pin);
      }
    }
    for (const auto& volume : backing_chain(pool, root)) {
      if ((is_shared_volume(volume) || is_layer(volume)) && (!pool.has_whole(volume) || (is_off && !is_sound(volume))))
        host.lost_backing.try_emplace(root, volume);
    }
  }
}

/// The cluster's own are left out, since a clone that takes its place may have them.
std::vector<Cidr> subnets_of_others(const Hypervisor& hypervisor, const std::string& cluster) {
  auto subnets = subnets_on(hypervisor);
  for (const auto& network : hypervisor.networks) {
    if (!belongs_to(network.mark, cluster)) continue;
    for (const auto& own : network.subnets)
      std::erase_if(subnets, [&](const Cidr& it) { return own.contains(it.base) && it.prefix >= own.prefix; });
  }
  return subnets;
}

ObservedHost observe_host(const Hypervisor& hypervisor, const std::string& cluster, bool is_to_be_discarded) {
  const Pool& pool = *hypervisor.pool;
  ObservedHost host{hypervisor.host,    hypervisor.platform, pool.name(), pool.exists() && !pool.is_active(), {},
                    hypervisor.networks};
  std::ranges::copy_if(hypervisor.domains, std::back_inserter(host.domains),
                       [&](const DomainInfo& domain) { return belongs_to(domain.mark, cluster); });
  for (const auto& volume : hypervisor.volumes_of(cluster)) {
    if (pool.has_whole(volume)) host.volumes.insert(volume);
  }
  if (is_to_be_discarded) {
    host.pool_folder = pool.folder();
    host.used_subnets = subnets_of_others(hypervisor, cluster);
  } else {
    look_for_damage(pool, host);
  }
  return host;
}

}  // namespace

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

Observed observe(const ExistingCluster& site, bool is_to_be_discarded) {
  Observed observed{site.name()};
  for (const auto& hypervisor : site.hypervisors) {
    if (hypervisor.pool) observed.hosts.push_back(observe_host(hypervisor, site.name(), is_to_be_discarded));
  }
  // Otherwise the journal is what an earlier cluster of this name left.
  if (!observed.marks().empty()) observed.journal = site.folder.journal().sections();
  observed.are_ports_closed = kept_ports(site.folder).empty();
  return observed;
}

Strings incomplete_addons(const ExistingCluster& site) {
  const auto serves_api = [](const Instance& it) { return it.guest.is_control_plane() && it.power == Power::running; };
  if (std::ranges::none_of(site.instances, serves_api)) return {};
  Strings addons;
  try {
    for (const auto& [addon, path] : lost_workloads(site.api(std::chrono::seconds(2)), site.folder.journal()))
      addons.push_back(addon);
  } catch (const Error& error) {
    // The wait for Ready asks again, with more patience.
    log_debug(error.message);
  }
  return addons;
}

std::map<std::string, bool> ask_about_reboots(const Plan& plan, const Bootstrapper& bootstrapper,
                                              Hypervisors& hypervisors) {
  std::map<std::string, bool> answers;
  // The present release may not know the next one's configuration.
  if (!plan.all<step::UpgradeImage>().empty()) return answers;
  for (const auto& step : plan.all<step::Reconfigure>()) {
    const Node& node = plan.cluster->node(step.node);
    Hypervisor& hypervisor = hypervisor_named(hypervisors, node.host);
    if (const auto* domain = hypervisor.domain(node.domain); domain == nullptr || domain->power != Power::running)
      continue;
    try {
      const Endpoint api = hypervisor.router.reach(node.address(), plan.cluster->traits().management_port);
      answers[node.name] = bootstrapper.must_reboot(node, api, std::chrono::seconds(10));
    } catch (const ConnectionError& error) {
      // The step asks again, with more patience.
      log_debug(error.message);
    }
  }
  return answers;
}

}  // namespace k8slab
