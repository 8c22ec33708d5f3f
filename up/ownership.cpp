#include "up/ownership.h"

#include <algorithm>

#include "bootstrap/notes.h"

namespace k8slab {
namespace {

template <typename Predicate>
bool any_path(const Json& paths_by_addon, const Predicate& holds) {
  return std::ranges::any_of(paths_by_addon,
                             [&](const Json& paths) { return std::ranges::any_of(paths.get<Strings>(), holds); });
}

/// An object may have moved to another add-on, or to another version of its API.
bool is_listed(const std::string& path, const Json& paths_by_addon) {
  return any_path(paths_by_addon, [&](const std::string& other) { return is_same_object(path, other); });
}

bool is_namespace_of_any(const std::string& path, const Json& paths_by_addon) {
  const std::string inside = "/namespaces/" + Path(path).filename().string() + "/";
  return Path(path).parent_path() == "/api/v1/namespaces" &&
         any_path(paths_by_addon, [&](const std::string& other) { return contains(other, inside); });
}

}  // namespace

Ownership::Ownership(const KubeClient& api, Journal& journal, std::string key)
    : api_(api),
      journal_(journal),
      key_(std::move(key)),
      paths_(journal.section(notes::objects).value(key_, Strings())) {
  // A chart may claim nothing, and must still be uninstalled.
  journal_.set(notes::objects, key_, paths_);
}

Json Ownership::of_others() const {
  Json others = journal_.section(notes::objects);
  others.erase(key_);
  return others;
}

void Ownership::claim(const std::string& path) {
  if (std::ranges::count(paths_, path) > 0) return;
  paths_.push_back(path);
  journal_.set(notes::objects, key_, paths_);
}

void Ownership::claim_if_new(const std::string& path) {
  if (std::ranges::count(paths_, path) > 0) return;
  if (is_listed(path, journal_.section(notes::objects)) || !api_.get(path)) claim(path);
}

void Ownership::keep_only(Strings paths) {
  std::erase_if(paths, [&](const std::string& path) { return std::ranges::count(paths_, path) == 0; });
  Json current = of_others();
  current[key_] = paths;
  std::erase_if(paths_, [&](const std::string& path) { return holds_data(path) || is_listed(path, current); });
  delete_objects(api_, paths_);
  paths_ = std::move(paths);
  journal_.set(notes::objects, key_, paths_);
}

Strings Ownership::delete_all() {
  const Json others = of_others();
  Strings doomed = paths_;
  std::erase_if(doomed,
                [&](const std::string& path) { return is_listed(path, others) || is_namespace_of_any(path, others); });
  delete_objects(api_, doomed);
  return doomed;
}

void Ownership::forget() {
  journal_.set(notes::objects, key_, nullptr);
}

}  // namespace k8slab
