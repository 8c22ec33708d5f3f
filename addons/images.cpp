#include "addons/images.h"

#include <fmt/format.h>

#include <mutex>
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

namespace {

/// Has `get` look at each image. Returns the reason for each that is left to the nodes.
StringMap ask_for_each(const Addon& addon, const Strings& images, const std::function<void(const std::string&)>& get) {
  // Of the catalogue's, only a chart's values can name other images.
  const bool may_be_users = addon.is_own() || (addon.release() && !addon.values.empty());
  StringMap left;
  std::mutex mutex;
  const auto ask = [&](const std::string& reference) {
    try {
      get(reference);
    } catch (const LoginRefused&) {
      throw;
    } catch (const NotPinned&) {
      throw;
    } catch (const Error& error) {
      if (!may_be_users) throw;
      const std::scoped_lock lock(mutex);
      left[reference] = error.message;
    }
  };
  for_each_parallel(images, ask, 8);
  return left;
}

}  // namespace

Strings fetch_images(const Addon& addon, const Strings& images, Fetcher& fetcher) {
  Strings fetched = images;
  for (const auto& [reference, reason] :
       ask_for_each(addon, images, [&](const auto& it) { fetcher.container_image(it); })) {
    fetcher.reporter().warn(fmt::format("{}: the nodes must pull {} themselves: {}", addon.name, reference, reason));
    std::erase(fetched, reference);
  }
  return fetched;
}

StringMap image_digests(const Addon& addon, const Strings& images, Fetcher& fetcher) {
  StringMap digests;
  for (const auto& image : images) digests[image] = "";
  ask_for_each(addon, images, [&](const auto& it) { digests.at(it) = fetcher.digest_of_image(it); });
  return digests;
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
