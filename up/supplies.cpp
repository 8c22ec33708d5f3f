#include "up/supplies.h"

#include <algorithm>
#include <utility>

#include "core/tasks.h"
#include "images/registry_access.h"

namespace k8slab {

void Supplies::fetch(const Plan& plan, const Bootstrapper& bootstrapper, Fetcher& fetcher) {
  std::vector<Task> tasks;
  if (!image && !(plan.all<step::MakeDisks>().empty() && plan.all<step::UploadBase>().empty()))
    tasks.emplace_back([&] { image = fetcher.disk_image(plan.cluster->image); });
  if (!payload && !plan.all<step::UploadPayload>().empty())
    tasks.emplace_back([&] { payload = bootstrapper.payload(fetcher); });
  const bool gives_logins = !plan.all<step::Configure>().empty() || !plan.fresh_nodes().empty();
  if (gives_logins && !std::exchange(has_checked_logins, true)) check_logins(plan.cluster->trust, fetcher.reporter());
  bool needs_helm = std::ranges::any_of(plan.all<step::RemoveManifest>(),
                                        [](const auto& it) { return Release::from_key(it.key).has_value(); });
  for (const auto& it : plan.all<step::ApplyManifest>()) {
    needs_helm |= it.work.addon.release().has_value();
    const auto [entry, is_new] = manifests.try_emplace(it.work.key);
    if (is_new)
      tasks.emplace_back([&, addon = it.work.addon, prepared = &entry->second] {
        *prepared = prepare_addon(addon, *plan.cluster, fetcher);
      });
  }
  if (needs_helm && !helm) tasks.emplace_back([&] { helm = fetch_helm(*plan.cluster, fetcher); });
  run_parallel(tasks);
}

}  // namespace k8slab
