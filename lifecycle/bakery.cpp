#include "lifecycle/bakery.h"

#include <fmt/format.h>

#include "core/tasks.h"
#include "lifecycle/node_access.h"
#include "lifecycle/shared_volumes.h"
#include "virt/domain_xml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// The default size of a node's disk. A disk of the baked size spares its node the growing of the file system.
constexpr Bytes largest_baked_disk = 20 * GiB;

Pending verdict_in(const std::string& console) {
  if (contains(console, std::string(bake_verdict) + "done")) return {};
  if (contains(console, std::string(bake_verdict) + "failed")) throw Error("its script failed");
  if (ends_in_panic(console)) throw Error("its kernel panicked");
  return "its console shows no result";
}

}  // namespace

void Bakery::bake(const Site& site, const Node& node, const std::string& volume) const {
  // The node's own seed and console are borrowed, since its mark lists them for `down`.
  const NodeVolumes borrowed(cluster, node);
  const Pool& pool = *site.pool;
  pool.write(borrowed.seed, seed_iso(bootstrapper.baking_seed()));
  pool.remove(borrowed.console);
  pool.create_empty(borrowed.console);
  const PassingDomain baker(site.connection, volume, baker_xml(cluster, node, volume, site.platform, pool.folder()));
  try {
    wait_until("the payload to be installed", deadline(3min), [&] {
      if (power_of(site.connection, volume) == Power::off) throw Error("the machine stopped running");
      return verdict_in(pool.read(borrowed.console));
    });
  } catch (Error& error) {
    error.evidence = tail(pool.read(borrowed.console), 12);
    throw;
  }
}

std::optional<Pool::Backing> Bakery::obtain(const Site& site, const Plan& plan, const Pool::Backing& base,
                                            const Path& payload) const {
  const Node* model = nullptr;
  Bytes size = std::max(largest_baked_disk, base.size);
  for (const auto& entry : plan.nodes) {
    if (entry.site != &site || !entry.fresh || !entry.node.in_kubernetes()) continue;
    if (model == nullptr) model = &entry.node;
    size = std::min(size, entry.node.disk);
  }
  const Documents seed = bootstrapper.baking_seed();
  if (model == nullptr || seed.empty()) return std::nullopt;

  // The payload's file is named by the digests of all that it holds.
  const std::string volume = baked_volume(Json{base.volume, payload.filename(), size, seed}.dump());
  const Pool& pool = *site.pool;
  try {
    wait_until("another machine's k8slab to bake it", deadline(3min),
               [&] { return is_being_baked(site, volume) ? Pending(volume + " still runs") : std::nullopt; });
    if (!pool.has_whole(volume)) {
      run_step(reporter, "node image", "bake, once for all clusters", [&] {
        pool.replace(volume, [&] {
          pool.create_disk(volume, size, base);
          bake(site, *model, volume);
        });
      });
    }
    return Pool::Backing{volume, "qcow2", size};
  } catch (const Error& error) {
    if (!is_being_baked(site, volume) && !pool.has_whole(volume)) pool.remove(volume);
    reporter.warn(trim(fmt::format("each node will install Kubernetes itself, which is slower: {}\n{}", error.message,
                                   error.evidence)));
    return std::nullopt;
  }
}

}  // namespace k8slab
