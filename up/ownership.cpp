#include "up/ownership.h"

#include <algorithm>
#include <set>

#include "bootstrap/notes.h"
#include "kube/kinds.h"

namespace k8slab {
namespace {

/// An object may have moved to another add-on, or to another version of its API.
std::set<std::string> all_listed(const Json& paths_by_addon) {
  std::set<std::string> listed;
  for (const auto& paths : paths_by_addon) {
    for (const std::string path : paths) listed.insert(without_version(path));
  }
  return listed;
}

bool is_namespace_of_any(const std::string& path, const Strings& others) {
  const std::string inside = "/namespaces/" + Path(path).filename().string() + "/";
  return Path(path).parent_path() == "/api/v1/namespaces" &&
         std::ranges::any_of(others, [&](const std::string& other) { return contains(other, inside); });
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

void Ownership::claim(const Strings& paths) {
  std::set<std::string> known(paths_.begin(), paths_.end());
  std::ranges::copy_if(paths, std::back_inserter(paths_), [&](const auto& path) { return known.insert(path).second; });
  journal_.set(notes::objects, key_, paths_);
}

void Ownership::claim_if_new(Strings paths) {
  const auto listed = all_listed(journal_.section(notes::objects));
  Strings unlisted = paths;
  std::erase_if(unlisted, [&](const std::string& path) { return listed.contains(without_version(path)); });
  const auto found = api_.get_all(unlisted, Detail::metadata);
  std::erase_if(paths, [&](const std::string& path) { return found.contains(path) && !is_leaving(found.at(path)); });
  claim(paths);
}

void Ownership::keep_only(const Strings& paths) {
  const std::set<std::string> wanted(paths.begin(), paths.end());
  Json current = of_others();
  current[key_] = paths;
  const auto listed = all_listed(current);
  Strings kept;
  Strings doomed;
  for (const auto& path : paths_) {
    if (wanted.contains(path) || is_namespace_of_any(path, paths)) {
      kept.push_back(path);
    } else if (!holds_data(path) && !listed.contains(without_version(path))) {
      doomed.push_back(path);
    }
  }
  delete_objects(api_, doomed);
  paths_ = std::move(kept);
  journal_.set(notes::objects, key_, paths_);
}

bool Ownership::pass_on_namespace(const std::string& path) {
  if (Path(path).parent_path() != "/api/v1/namespaces") return false;
  const Json others = of_others();
  for (const auto& [addon, listed] : others.items()) {
    Strings paths = listed;
    if (!is_namespace_of_any(path, paths)) continue;
    paths.insert(paths.begin(), path);
    journal_.set(notes::objects, addon, paths);
    return true;
  }
  return false;
}

Strings Ownership::delete_all() {
  const auto listed = all_listed(of_others());
  Strings doomed = paths_;
  std::erase_if(doomed, [&](const std::string& path) {
    return listed.contains(without_version(path)) || pass_on_namespace(path);
  });
  delete_objects(api_, doomed);
  return doomed;
}

void Ownership::forget() {
  journal_.set(notes::objects, key_, nullptr);
}

}  // namespace k8slab
