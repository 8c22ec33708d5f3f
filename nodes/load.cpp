#include "nodes/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <ranges>

#include "core/tasks.h"
#include "images/saved_images.h"
#include "nodes/link/link.h"

namespace k8slab {
namespace {

/// By an image's name: its ID, and the digest of the manifest that containerd made for it.
constexpr const char* manifest_notes = "manifests";

/// A node lists an ID under only one of its manifests, so the ID alone may not show that it has the image.
SavedImages with_noted_digests(SavedImages images, const Journal& journal) {
  for (auto& [name, image] : images) {
    const Json note = journal.get(manifest_notes, name);
    if (image.digest.empty() && field_at(note, "/ids") == Json(image.ids)) image.digest = text_at(note, "/digest");
  }
  return images;
}

}  // namespace

Loaded load_images(const ExistingCluster& cluster, const Path& given, std::optional<Duration> timeout,
                   Reporter& reporter) {
  Journal journal = cluster.folder.journal();
  const SavedImages images = with_noted_digests(read_saved_images(given), journal);
  const auto any_image = [&](const auto& holds) { return std::ranges::any_of(images | std::views::values, holds); };
  std::optional<TemporaryFolder> scratch;
  std::once_flag renamed;
  const auto archive = [&] {
    if (!any_image(&SavedImage::has_short_name)) return given;
    std::call_once(renamed, [&] { write_with_full_names(given, scratch.emplace().path() / "image.tar"); });
    return scratch->path() / "image.tar";
  };
  Loaded result;
  Strings ids;
  for (const auto& [name, image] : images) {
    result.images.push_back(name);
    ids.insert(ids.end(), image.ids.begin(), image.ids.end());
  }
  Strings names_and_ids = result.images;
  names_and_ids.insert(names_and_ids.end(), ids.begin(), ids.end());
  StringMap made;
  std::mutex mutex;
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    if (!instance.guest.in_kubernetes()) return;
    run_transfer(reporter, instance.guest.name, "load " + join(result.images, ", "), [&](const auto& progress) {
      if (instance.power != Power::running)
        throw Error("it is " + to_string(instance.power), advice_to_start(cluster, instance));
      const auto link = link_to({cluster, instance, cluster.deadlines(timeout), reporter});
      const bool may_have_any = link->may_have_images(ids);
      const bool is_new = !may_have_any || !has_all(link->images(names_and_ids), images);
      if (is_new) link->import_images(archive(), result.images, progress);
      const bool lacks_digests =
          is_new && may_have_any && any_image([](const SavedImage& it) { return it.digest.empty(); });
      StringMap targets = lacks_digests ? link->images(result.images) : StringMap();
      const std::scoped_lock lock(mutex);
      made.merge(targets);
      Strings& list = is_new ? result.loaded : result.skipped;
      list.push_back(instance.guest.name);
    });
  });
  for (const auto& [name, image] : images) {
    if (image.digest.empty() && made.contains(name))
      journal.set(manifest_notes, name, {{"ids", image.ids}, {"digest", made.at(name)}});
  }
  std::ranges::sort(result.loaded);
  std::ranges::sort(result.skipped);
  return result;
}

}  // namespace k8slab
