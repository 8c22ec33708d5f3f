#include "bootstrap/talos/image_cache.h"
#include "bootstrap/talos/machine_config.h"
#include "bootstrap/talos/talos.h"
#include "core/tasks.h"
#include "images/oci_archive.h"

namespace k8slab {

using namespace std::chrono_literals;

TalosImages Talos::images_of(const Node& node) const {
  return talos_images(machine_documents(cluster_, node, credentials_, tuning_).front(), cluster_.talos_version);
}

PayloadParts Talos::payload_parts() const {
  PayloadParts parts;
  for (const auto& node : cluster_.takes_payload() ? cluster_.kubernetes_nodes() : Nodes()) {
    const TalosImages images = images_of(node);
    for (const auto& list : {images.services, images.static_pods, images.shared_pods})
      parts.images.insert(list.begin(), list.end());
  }
  return parts;
}

std::optional<Path> Talos::payload(Fetcher& fetcher) const {
  if (!cluster_.takes_payload()) return std::nullopt;
  return build_image_cache(payload_parts().images, fetcher);
}

void Talos::import_missing(const Context& context, const Node& node, ImageStore store,
                           const std::map<std::string, Path>& archives) const {
  StringMap present;
  wait_until(node.name + " to list its images", context.deadline(2min), [&]() -> Pending {
    present = client(context, node).images(store);
    return {};
  });
  for (const auto& entry : archives) {
    if (present.contains(entry.first)) continue;
    context.step(node, "load " + entry.first, [&] { client(context, node, 5min).import_images(store, entry.second); });
  }
}

/// A node that runs keeps the payload that it booted with.
void Talos::send_release(const Context& context, const Node& node, Fetcher& fetcher) {
  if (!cluster_.takes_payload()) return;
  const TalosImages own = images_of(node);
  Strings pods = images_of(cluster_.first_control_plane()).shared_pods;
  pods.insert(pods.end(), own.static_pods.begin(), own.static_pods.end());
  import_missing(context, node, ImageStore::services, cached_oci_archives(fetcher, own.services));
  import_missing(context, node, ImageStore::pods, cached_oci_archives(fetcher, pods));
}

}  // namespace k8slab
