#include "nodes/load.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "images/saved_images.h"
#include "nodes/link/link.h"

namespace k8slab {

Loaded load_images(const ExistingCluster& cluster, const Path& archive, std::optional<Duration> timeout,
                   Reporter& reporter) {
  const SavedImages images = read_saved_images(archive);
  Loaded result;
  for (const auto& [name, ids] : images) result.images.push_back(name);
  std::mutex mutex;
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    if (!instance.guest.in_kubernetes()) return;
    run_transfer(reporter, instance.guest.name, "load " + join(result.images, ", "), [&](const auto& progress) {
      if (instance.power != Power::running)
        throw Error("it is " + to_string(instance.power), advice_to_start(cluster, instance));
      const auto link = link_to({cluster, instance, cluster.deadlines(timeout), reporter});
      const bool is_new = !has_all(link->images(), images);
      if (is_new) {
        link->import_images(archive, progress);
        // A test may cut the power next.
        link->flush();
      }
      const std::scoped_lock lock(mutex);
      Strings& list = is_new ? result.loaded : result.skipped;
      list.push_back(instance.guest.name);
    });
  });
  std::ranges::sort(result.loaded);
  std::ranges::sort(result.skipped);
  return result;
}

}  // namespace k8slab
