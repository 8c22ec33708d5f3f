#include "up/bakery.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "nodes/watch.h"
#include "virt/domain_logs.h"
#include "virt/domain_xml.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// The default size of a node's disk. A disk of the baked size spares its node the growing of the file system.
constexpr Bytes largest_baked_disk = 20 * GiB;
constexpr Bytes largest_boot_files = 256 * MiB;

Pending verdict_in(const std::string& console) {
  if (contains(console, std::string(bake_verdict) + "done")) return {};
  if (contains(console, std::string(bake_verdict) + "failed")) throw Error("its script failed");
  return "its console shows no result";
}

bool backs_a_disk(const Pool& pool, const std::string& volume) {
  return std::ranges::count(pool.volumes(), pool.folder() / volume, &Pool::Volume::backing) > 0;
}

}  // namespace

void Bakery::run_baker(const Hypervisor& hypervisor, const Node& node, const NodeVolumes& volumes) const {
  const Pool& pool = *hypervisor.pool;
  GuestWatch watch(hypervisor, volumes.root, volumes.console, Power::off);
  const TemporaryDomain baker(hypervisor.connection, volumes.root,
                              baker_xml(node, volumes, hypervisor.platform, pool.folder()));
  try {
    wait_until("its script to end", deadline(3min), [&] {
      watch.check(reporter, "node image");
      return verdict_in(watch.console());
    });
  } catch (Error& error) {
    error.evidence = tail(watch.console(), 12);
    throw;
  }
}

void Bakery::bake(const Hypervisor& hypervisor, const Node& node, const std::string& volume) const {
  // The node's own seed and console are borrowed, since its mark lists them for `down`.
  NodeVolumes borrowed(cluster, node);
  borrowed.root = volume;
  borrowed.shared.clear();
  const Pool& pool = *hypervisor.pool;
  pool.write(borrowed.seed, seed_iso(bootstrapper.baking_seed()));
  pool.remove(borrowed.console);
  pool.create_empty(borrowed.console);
  run_baker(hypervisor, node, borrowed);
}

void Bakery::copy_kernel(const Hypervisor& hypervisor, const Node& node, const Pool::Backing& base,
                         const Path& file) const {
  const Pool& pool = *hypervisor.pool;
  const auto scratch = [&](const char* extension) { return baked_volume("the kernel of " + base.volume, extension); };
  NodeVolumes volumes(cluster, node);
  volumes.root = scratch("qcow2");
  volumes.seed = scratch("iso");
  volumes.console = scratch("log");
  volumes.shared = {scratch("tar")};
  volumes.payload.clear();
  const Strings all{volumes.root, volumes.seed, volumes.console, volumes.shared.front()};
  const auto clear = [&] {
    power_off_domain(hypervisor.connection, volumes.root);
    for (const auto& volume : all) pool.remove(volume);
    remove_domain_logs(hypervisor.connection, {volumes.root});
  };
  run_step(reporter, "node image", "copy its kernel, once for all clusters", [&] {
    clear();
    try {
      pool.write(volumes.seed, seed_iso(bootstrapper.kernel_copying_seed()));
      // So they are removed if this process is killed.
      for (const auto& volume : all) pool.create_empty(unfinished_mark(volume));
      pool.create_empty(volumes.console);
      pool.create_disk(volumes.root, base.size, base);
      pool.create_disk(volumes.shared.front(), largest_boot_files);
      run_baker(hypervisor, node, volumes);
      File copy(file, O_WRONLY | O_CREAT);
      pool.download(volumes.shared.front(), [&](std::string_view chunk) { copy.write_sparse(chunk); });
      copy.truncate(largest_boot_files);
    } catch (...) {
      run_to_the_end(clear);
      throw;
    }
    clear();
  });
}

std::optional<Pool::Backing> Bakery::obtain(const Hypervisor& hypervisor, const Nodes& fresh, const Pool::Backing& base,
                                            const Path& payload) const {
  const Node* model = nullptr;
  Bytes size = std::max(largest_baked_disk, base.size);
  for (const auto& node : fresh) {
    if (!node.in_kubernetes()) continue;
    if (model == nullptr) model = &node;
    size = std::min(size, node.disk);
  }
  const Documents seed = bootstrapper.baking_seed();
  if (model == nullptr || seed.empty()) return std::nullopt;

  // The payload's file is named by the digests of all that it holds.
  const std::string volume = baked_volume(Json{base.volume, payload.filename(), size, seed}.dump());
  const Pool& pool = *hypervisor.pool;
  try {
    if (!is_intact(pool, volume)) {
      // A second bake gives other bytes, which would ruin disks that a backup of the first could still save.
      if (backs_a_disk(pool, volume))
        throw Error(volume + " is missing or damaged, and other disks are still backed by it");
      run_step(reporter, "node image", "bake, once for all clusters", [&] {
        // libvirt takes a moment to stop the baker of a run that was killed.
        power_off_domain(hypervisor.connection, volume);
        pool.replace(volume, [&] {
          pool.create_disk(volume, size, base);
          bake(hypervisor, *model, volume);
          if (!has_whole_tables(pool, volume)) throw Error(volume + " is cut short");
        });
        remove_domain_logs(hypervisor.connection, {volume});
      });
    }
    return Pool::Backing{volume, "qcow2", size};
  } catch (const Error& error) {
    reporter.warn(trim(fmt::format("each node will install Kubernetes itself, which is slower: {}\n{}", error.message,
                                   error.evidence)));
    return std::nullopt;
  }
}

}  // namespace k8slab
