#include "up/pull.h"

#include "addons/addon.h"
#include "bootstrap/bootstrapper.h"
#include "core/tasks.h"

namespace k8slab {

Pulled pull_everything(const Cluster& cluster, const Cache& cache, const std::string& arch, Reporter& reporter) {
  Secrets throwaway;
  const auto bootstrapper = make_bootstrapper(cluster, throwaway, {});
  Fetcher fetcher(cache, cluster, arch, reporter);
  std::vector<Addon> addons = cluster.addons;
  if (is_installed_by_manifest(cluster.kubernetes.cni, cluster.distro)) addons.push_back(cluster.kubernetes.cni);
  Pulled pulled;
  run_parallel(
      {[&] { pulled.image = fetcher.disk_image(cluster.image); },
       [&] { pulled.payload = bootstrapper->payload(fetcher); },
       [&] { for_each_parallel(addons, [&](const Addon& addon) { prepare_addon(addon, cluster, fetcher); }); }});
  pulled.bundle = {arch, fetcher.fetched()};
  return pulled;
}

}  // namespace k8slab
