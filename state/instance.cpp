#include "state/instance.h"

#include <algorithm>

#include "state/layers.h"
#include "virt/domain_logs.h"
#include "virt/volume_names.h"

namespace k8slab {

Strings Instance::disks() const {
  Strings disks;
  std::ranges::copy_if(mark.volumes, std::back_inserter(disks), is_disk);
  return disks;
}

bool Instance::has_lost_its_disk() const {
  return pool().is_active() && !pool().has_whole(root_volume(domain));
}

std::string advice_to_remake(const std::string& node, const Mark& mark) {
  return mark.clone ? "`k8slab up --from` with its snapshot makes the whole clone anew."
                    : "`k8slab up --rebuild " + node + "` makes the node anew.";
}

Instances instances_of(Hypervisors& hypervisors, const std::string& cluster) {
  Instances instances;
  for (auto& hypervisor : hypervisors) {
    for (const auto& info : hypervisor.domains) {
      if (belongs_to(info.mark, cluster))
        instances.push_back({guest_of(*info.mark), info.name, &hypervisor, info.power, *info.mark});
    }
  }
  std::ranges::sort(instances, is_listed_before, &Instance::guest);
  return instances;
}

void delete_instance(const Instance& instance, Hypervisors& hypervisors, bool is_last_on_its_hypervisor) {
  power_off_domain(instance.connection(), instance.domain);
  for (const auto& hypervisor : hypervisors) {
    for (const auto& entry : instance.mark.reservations)
      update_reservations(hypervisor.connection, entry.network, {}, {entry});
  }
  for (const auto& volume : instance.mark.volumes) {
    if (is_last_on_its_hypervisor || is_volume_of(volume, instance.domain)) instance.pool().remove(volume);
  }
  remove_resuming_volumes(instance.pool(), instance.mark);
  remove_domain_logs(instance.connection(), {instance.domain});
  undefine_domain(instance.connection(), instance.domain);
}

}  // namespace k8slab
