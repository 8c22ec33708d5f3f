#include "nodes/watch.h"
#include "records/settings.h"
#include "state/layers.h"
#include "state/shared_volumes.h"
#include "up/provisioner.h"
#include "virt/domain_xml.h"
#include "virt/hot_plug.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {

DirectBoot Provisioner::give_kernel(const Node& node, const Pool::Backing& base) const {
  const Hypervisor& hypervisor = hypervisor_of(node);
  const Pool& pool = *hypervisor.pool;
  const auto copy_out = [&](const Path& file) {
    Bakery{cluster, *means.bootstrapper, deadline, reporter}.copy_kernel(hypervisor, node, base, file);
  };
  const BootFiles files = node.kernel.is_own() ? means.supplies.kernels.at(node.kernel.origin)
                                               : kernel_of_image(means.fetcher->cache(), base.volume, copy_out);
  const HypervisorLock lock = lock_layers(hypervisor.connection, pool);
  const auto give = [&](const std::string& pin, const Path& file) {
    const std::string layer = layer_volume(file.filename(), "raw");
    if (!pool.has_whole(layer) || pool.length(layer) != std::filesystem::file_size(file)) upload(pool, layer, file);
    pool.remove(pin);
    make_pin(pool, pin, layer);
    return pool.folder() / layer;
  };
  const Strings pins = boot_pins_of(node.domain);
  return {give(pins[0], files.kernel), give(pins[1], files.initramfs),
          trim(files.arguments + " " + join(node.kernel.args, " "))};
}

/// The image beneath its disk may be an older build than the one that the file's name for it leads to today.
DirectBoot Provisioner::give_kernel_again(const Node& node) const {
  const Hypervisor& hypervisor = hypervisor_of(node);
  const Pool& pool = *hypervisor.pool;
  const HypervisorLock lock = lock_shared_volumes(hypervisor, pool, reporter);
  const Strings chain = backing_chain(pool, root_volume(node.domain));
  if (chain.empty()) throw Damaged("the disk of " + node.name + " lies on no image", advice_to_remake(node.name, {}));
  return give_kernel(node, {chain.back(), format_of(chain.back()), node.disk});
}

void Provisioner::plug_devices(const Node& node) const {
  const Hypervisor& hypervisor = hypervisor_of(node);
  const Pool& pool = *hypervisor.pool;
  plug_missing_devices(hypervisor.connection, node.domain,
                       domain_xml(cluster, node, hypervisor.platform, pool.folder(), {}));
  const auto grow = [&](const std::string& volume, Bytes size) {
    grow_live_disk(hypervisor.connection, node.domain, pool.folder() / volume, size);
  };
  grow(root_volume(node.domain), node.disk);
  for (const auto& disk : node.disks) grow(extra_volume(node.domain, disk.slot), disk.size);
  // QEMU keeps the file open through a reboot, and cloud-init reads it at each. Its padding is the room to grow.
  const std::string seed = seed_volume(node.domain);
  if (!pool.has_whole(seed)) return write_seed(node);
  pool.overwrite_start(seed, seed_iso(means.bootstrapper->seed(node)));
}

void Provisioner::operator()(const step::Refit& step) const {
  const Node& node = cluster.node(step.node);
  const bool is_running = step.when == step::Refit::When::running;
  list_volumes(node);
  make_extra_disks(node);
  std::optional<DirectBoot> boot;
  if (is_running) {
    run_step(reporter, node.name, "plug in its new devices", [&] { plug_devices(node); });
  } else {
    hypervisor_of(node).pool->grow(root_volume(node.domain), node.disk);
    if (node.kernel.boots_directly()) boot = give_kernel_again(node);
    write_seed(node);
  }
  const auto adjust = [&](Mark& mark, const std::optional<Mark>& present) {
    // Where the domain is gone, nothing tells whether its disk has the agent.
    mark.agent = Agent::none;
    if (present) keep_what_the_guest_has(cluster, node, *present, mark);
    note_what_is_due(node, present.value_or(mark), mark);
    mark.has_unused_devices |= is_running;
  };
  // The definition comes last, since it is what tells the next run that this is done.
  define_node(node, adjust, boot);
}

void Provisioner::operator()(const step::CutPower& step) const {
  const Instance node = instance(step.node);
  // Otherwise it may have booted after all.
  const bool is_dead = last_panic(node).value_or(Panic()).is_stuck;
  run_step(reporter, step.node, "stop", [&] {
    shut_down_domain(node.connection(), node.domain, is_dead ? Duration() : deadline(std::chrono::seconds(30)));
  });
}

}  // namespace k8slab
