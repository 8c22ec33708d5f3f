#include "addons/images.h"

#include <fmt/format.h>

#include <set>

#include "addons/entries.h"
#include "addons/own_registry.h"
#include "core/tasks.h"
#include "core/yaml.h"
#include "images/registry_access.h"

namespace k8slab {

Strings images_of(const Addon& addon, Objects& objects) {
  std::set<std::string> references(addon.images.begin(), addon.images.end());
  for (const Json* container : likely_containers_in(objects)) references.insert(text_at(*container, "/image"));
  if (const auto* more = addon.is_from_catalogue() ? entry_of(addon).find("images") : nullptr) {
    for (const auto& image : more->items) references.insert(image.text);
  }
  references.erase("");
  return {references.begin(), references.end()};
}

Strings fetch_images(const Addon& addon, const Strings& images, Fetcher& fetcher) {
  // Of the catalogue's, only a chart's values can name other images.
  const bool may_be_users = addon.is_own() || (addon.release() && !addon.values.empty());
  Strings fetched = images;
  for_each_parallel(
      fetched,
      [&](std::string& reference) {
        try {
          fetcher.container_image(reference);
        } catch (const LoginRefused&) {
          throw;
        } catch (const NotPinned&) {
          throw;
        } catch (const Error& error) {
          if (!may_be_users) throw;
          fetcher.reporter().warn(
              fmt::format("{}: the nodes must pull {} themselves: {}", addon.name, reference, error.message));
          reference.clear();
        }
      },
      8);
  std::erase(fetched, "");
  return fetched;
}

void prefer_loaded_images(const Addon& addon, const Cluster& cluster, Objects& objects) {
  for (Json* container : containers_in(objects)) {
    if (is_in_own_registry(cluster, text_at(*container, "/image"))) continue;
    if (!addon.is_own() || !container->contains("imagePullPolicy")) (*container)["imagePullPolicy"] = "IfNotPresent";
  }
}

Strings always_pulled(Objects objects) {
  std::set<std::string> references;
  for (const Json* container : containers_in(objects)) {
    const std::string policy = text_at(*container, "/imagePullPolicy");
    const std::string image = text_at(*container, "/image");
    const auto reference = ImageReference::parse(image);
    if (policy == "Always" || (policy.empty() && reference.digest.empty() && reference.tag == "latest"))
      references.insert(image);
  }
  return {references.begin(), references.end()};
}

}  // namespace k8slab
