#include "up/pull.h"

#include "addons/addon.h"
#include "bootstrap/bootstrapper.h"
#include "cluster/catalogue.h"
#include "core/tasks.h"
#include "kernels/boot_files.h"

namespace k8slab {

Pulled pull_everything(const Cluster& cluster, Fetcher& fetcher) {
  Secrets throwaway;
  const auto bootstrapper = make_bootstrapper(cluster, throwaway, {});
  std::vector<Addon> addons = cluster.addons;
  if (is_installed_by_manifest(cluster.kubernetes.cni, cluster.distro)) addons.push_back(cluster.kubernetes.cni);
  Pulled pulled;
  run_parallel(
      {[&] { pulled.image = fetcher.disk_image(cluster.first_control_plane().image); },
       [&] { for_each_parallel(cluster.images(), [&](const auto& it) { fetcher.file(it.second); }); },
       [&] {
         for (const auto& node : cluster.nodes) {
           if (node.kernel.is_own()) fetch_kernel(node.kernel, fetcher);
         }
       },
       [&] { OwnPrograms(cluster, fetcher); }, [&] { pulled.payload = bootstrapper->payload(fetcher); },
       [&] { for_each_parallel(addons, [&](const Addon& addon) { prepare_addon(addon, cluster, fetcher); }); }});
  // The machine that loads a bundle is of its architecture, and runs these itself.
  for (const auto& addon : addons) {
    if (addon.release()) fetcher.file(program_source(cluster, "helm"));
    if (addon.as<Kustomization>() != nullptr) fetcher.file(program_source(cluster, "kustomize"));
  }
  pulled.bundle = {fetcher.arch(), fetcher.fetched()};
  return pulled;
}

Lock lock_of(const Cluster& cluster, Fetcher& fetcher) {
  fetcher.look_afresh();
  Lock lock{.versions = cluster.versions};
  for (const auto& download : pull_everything(cluster, fetcher).bundle.downloads)
    lock.digests[download.name] = download.sha256;
  for (const auto& [name, image] : cluster.images()) lock.urls.merge(fetcher.lasting_urls(name, image));
  return lock;
}

}  // namespace k8slab
