#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/tasks.h"
#include "state/shared_volumes.h"
#include "up/provisioner.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Its length and its start tell a volume that was cut or overwritten, without a transfer of the whole.
bool is_copy_of(const Pool& pool, const std::string& volume, const Path& file) {
  if (!pool.has_whole(volume) || pool.length(volume) != std::filesystem::file_size(file)) return false;
  const std::string start = read_part(file, 0, 64 * KiB);
  return pool.read(volume, 0, start.size()) == start;
}

}  // namespace

void Provisioner::upload(const Pool& pool, const std::string& volume, const Path& file) const {
  run_transfer(reporter, volume, "upload", [&](const auto& progress) {
    means.fetcher->cache().verify(file);
    pool.upload(volume, file, progress);
  });
}

Pool::Backing Provisioner::obtain_base(const Pool& pool, const Node& node) const {
  const DiskImage& image = means.supplies.images.at(node.image_name);
  Pool::Backing base{base_volume(image.sha256, image.format), image.format, image.virtual_size};
  if (!is_copy_of(pool, base.volume, image.path)) upload(pool, base.volume, image.path);
  return base;
}

void Provisioner::list_volumes(const Node& node) const {
  const Strings volumes = NodeVolumes(cluster, node).all();
  edit_domain_mark(hypervisor_of(node).connection, node.domain,
                   [&](Mark& mark) { mark.volumes.insert(volumes.begin(), volumes.end()); });
}

void Provisioner::write_seed(const Node& node) const {
  if (!node.blank) hypervisor_of(node).pool->write(seed_volume(node.domain), seed_iso(means.bootstrapper->seed(node)));
}

void Provisioner::make_extra_disks(const Node& node) const {
  const Pool& pool = *hypervisor_of(node).pool;
  for (const auto& disk : node.disks) {
    const std::string volume = extra_volume(node.domain, disk.slot);
    if (!pool.has_whole(volume)) {
      pool.remove(volume);
      pool.create_disk(volume, disk.size);
    } else if (power_of(hypervisor_of(node).connection, node.domain) == Power::off) {
      pool.grow(volume, disk.size);
    }
  }
  for (const auto& disk : node.shared_disks) {
    if (const std::string volume = shared_disk_volume(cluster.name, disk.name); !pool.has(volume))
      pool.create_disk(volume, disk.size);
  }
}

void Provisioner::operator()(const step::DeleteDisk& step) const {
  const Hypervisor& hypervisor = hypervisor_named(site.hypervisors, step.host);
  hypervisor.pool->remove(step.volume);
  edit_domain_mark(hypervisor.connection, split(step.volume, '.').front(),
                   [&](Mark& mark) { mark.volumes.erase(step.volume); });
}

void Provisioner::operator()(const step::UploadPayload& step) const {
  for_each_parallel(step.hosts, [&](const std::string& host) {
    upload(*hypervisor_named(site.hypervisors, host).pool, step.volume, *means.supplies.payload);
  });
}

void Provisioner::operator()(const step::UploadBase& step) const {
  const Hypervisor& hypervisor = hypervisor_named(site.hypervisors, step.host);
  const HypervisorLock lock = lock_shared_volumes(hypervisor, *hypervisor.pool, reporter);
  upload(*hypervisor.pool, step.volume, means.supplies.images.at(cluster.node(step.node).image_name).path);
}

void Provisioner::operator()(const step::ReplaceVolume& step) const {
  const Node& node = cluster.node(step.node);
  list_volumes(node);
  if (is_disk(step.volume)) return make_extra_disks(node);
  if (step.volume == seed_volume(node.domain)) return write_seed(node);
  hypervisor_of(node).pool->create_empty(step.volume);
}

void Provisioner::make_disks(const Hypervisor& hypervisor, const Nodes& nodes) const {
  const Pool& pool = *hypervisor.pool;
  std::map<std::string, Nodes> by_image;
  for (const auto& node : nodes) {
    if (!node.blank) by_image[node.image_name].push_back(node);
  }
  const HypervisorLock lock = lock_shared_volumes(hypervisor, pool, reporter);
  const Bakery bakery{cluster, *means.bootstrapper, deadline, reporter};
  std::map<std::string, std::optional<Pool::Backing>> backings;
  for (const auto& [image, alike] : by_image) {
    const Pool::Backing base = obtain_base(pool, alike.front());
    const auto baked =
        means.supplies.payload ? bakery.obtain(hypervisor, alike, base, *means.supplies.payload) : std::nullopt;
    for (const auto& node : alike) {
      backings[node.name] = baked && node.in_kubernetes() ? baked : base;
      if (!node.kernel.boots_directly()) continue;
      define_node(node, [](Mark& mark, const auto& present) { mark = present.value(); }, give_kernel(node, base));
    }
  }
  // One at a time: a pool takes no more, and a control plane's disk must exist before any worker's does.
  for (const auto& node : nodes) {
    check_cancelled();
    pool.remove(console_volume(node.domain));
    pool.create_empty(console_volume(node.domain));
    write_seed(node);
    make_extra_disks(node);
    pool.create_disk(root_volume(node.domain), node.disk, backings[node.name]);
  }
}

void Provisioner::operator()(const step::MakeDisks& step) const {
  std::map<std::string, Nodes> by_host;
  for (const auto& name : step.nodes) by_host[cluster.node(name).host].push_back(cluster.node(name));
  // The first control plane's host goes first, for the same reason that its disk does.
  const auto first = by_host.extract(cluster.node(step.nodes.front()).host);
  make_disks(hypervisor_named(site.hypervisors, first.key()), first.mapped());
  for_each_parallel(
      by_host, [&](const auto& entry) { make_disks(hypervisor_named(site.hypervisors, entry.first), entry.second); });
}

}  // namespace k8slab
