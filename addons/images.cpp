#include "addons/images.h"

#include <fmt/format.h>

#include <set>

#include "addons/entries.h"
#include "core/tasks.h"
#include "core/yaml.h"
#include "images/registry_access.h"

namespace k8slab {

Strings fetch_images(const Addon& addon, Objects objects, Fetcher& fetcher) {
  std::set<std::string> references(addon.images.begin(), addon.images.end());
  for (const Json* container : containers_in(objects)) references.insert(text_at(*container, "/image"));
  if (const auto* more = addon.is_own() ? nullptr : entry_of(addon).find("images")) {
    for (const auto& image : more->items) references.insert(image.text);
  }
  references.erase("");
  Strings fetched(references.begin(), references.end());
  for_each_parallel(
      fetched,
      [&](std::string& reference) {
        try {
          fetcher.container_image(reference);
        } catch (const LoginRefused&) {
          throw;
        } catch (const Error& error) {
          if (!addon.is_own() && addon.values.empty()) throw;
          fetcher.reporter().warn(
              fmt::format("{}: the nodes must pull {} themselves: {}", addon.name, reference, error.message));
          reference.clear();
        }
      },
      8);
  std::erase(fetched, "");
  return fetched;
}

void prefer_loaded_images(const Addon& addon, Objects& objects) {
  for (Json* container : containers_in(objects)) {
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
