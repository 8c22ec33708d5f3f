#include "up/bakery.h"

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

Pending verdict_in(const std::string& console) {
  if (contains(console, std::string(bake_verdict) + "done")) return {};
  if (contains(console, std::string(bake_verdict) + "failed")) throw Error("its script failed");
  return "its console shows no result";
}

bool backs_a_disk(const Pool& pool, const std::string& volume) {
  return std::ranges::count(pool.volumes(), pool.folder() / volume, &Pool::Volume::backing) > 0;
}

}  // namespace

void Bakery::bake(const Hypervisor& hypervisor, const Node& node, const std::string& volume) const {
  // The node's own seed and console are borrowed, since its mark lists them for `down`.
  const NodeVolumes borrowed(cluster, node);
  const Pool& pool = *hypervisor.pool;
  pool.write(borrowed.seed, seed_iso(bootstrapper.baking_seed()));
  pool.remove(borrowed.console);
  pool.create_empty(borrowed.console);
  GuestWatch watch(hypervisor, volume, borrowed.console, Power::off);
  const TemporaryDomain baker(hypervisor.connection, volume,
                              baker_xml(cluster, node, volume, hypervisor.platform, pool.folder()));
  try {
    wait_until("the payload to be installed", deadline(3min), [&] {
      watch.check();
      return verdict_in(watch.console());
    });
  } catch (Error& error) {
    error.evidence = tail(watch.console(), 12);
    throw;
  }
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
