#include "up/supplies.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/tasks.h"
#include "images/registry_access.h"

namespace k8slab {
namespace {

/// The kernel holds the initramfs twice while it unpacks it.
void expect_room_to_boot(const Node& node, const BootFiles& files) {
  const Bytes size = std::filesystem::file_size(files.initramfs);
  if (3 * size <= std::min(node.memory, 2 * GiB)) return;
  throw Error(fmt::format("{} takes {} with its modules, which is too much for {} to boot", node.kernel.origin,
                          format_size(size), node.name),
              "The limit is a third of the node's memory, up to 2 GiB. Build the kernel with INSTALL_MOD_STRIP=1.");
}

}  // namespace

void Supplies::fetch(const Plan& plan, const Bootstrapper& bootstrapper, Fetcher& fetcher) {
  std::vector<Task> tasks;
  Nodes with_new_base = plan.fresh_nodes();
  for (const auto& it : plan.all<step::UploadBase>()) with_new_base.push_back(plan.cluster->node(it.node));
  for (const auto& node : with_new_base) {
    if (node.blank || images.contains(node.image_name)) continue;
    tasks.emplace_back([&, image = &images[node.image_name]] { *image = fetcher.disk_image(node.image); });
  }
  Nodes with_new_kernel = plan.fresh_nodes();
  for (const auto& it : plan.all<step::Refit>()) with_new_kernel.push_back(plan.cluster->node(it.node));
  for (const auto& node : with_new_kernel) {
    if (!node.kernel.is_own() || kernels.contains(node.kernel.origin)) continue;
    tasks.emplace_back([&, files = &kernels[node.kernel.origin]] { *files = fetch_kernel(node.kernel, fetcher); });
  }
  if (!payload && !plan.all<step::UploadPayload>().empty())
    tasks.emplace_back([&] { payload = bootstrapper.payload(fetcher); });
  if (!own_programs && !plan.all<step::InstallBuilds>().empty())
    tasks.emplace_back([&] { own_programs.emplace(*plan.cluster, fetcher); });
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
  for (const auto& node : with_new_kernel) {
    if (node.kernel.is_own()) expect_room_to_boot(node, kernels.at(node.kernel.origin));
  }
}

}  // namespace k8slab
