#include "lifecycle/extras.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "addons/apply.h"
#include "core/tasks.h"
#include "lifecycle/ssh_access.h"
#include "playbooks/ansible.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

// The journal's sections: signatures of what is done, and the API paths of what each manifest made.
constexpr const char* applied = "applied";
constexpr const char* played = "played";
constexpr const char* objects = "objects";

Strings paths_noted(const Journal& journal, const std::string& key) {
  return journal.section(objects).value(key, Strings());
}

/// An object may have moved to another manifest, or to another version of its API.
bool is_listed(const std::string& path, const Json& paths_by_manifest) {
  return std::ranges::any_of(paths_by_manifest, [&](const Json& paths) {
    return std::ranges::any_of(paths, [&](const Json& other) { return is_same_object(path, other); });
  });
}

}  // namespace

Strings sections_about_guests() {
  return {"cluster", applied, played, objects};
}

Extras::Extras(const Cluster& cluster, const Plan& plan, const ClusterFolder& folder)
    : cluster_(cluster), folder_(folder), from_scratch_(plan.from_scratch) {
  const Journal journal = folder.journal();
  const auto add_manifest = [&](const std::string& key, const Addon& addon, bool is_cni) {
    const std::string signature = addon_signature(addon, cluster);
    manifests_.push_back(
        {key, addon, is_cni, signature, plan.has_fresh_nodes() || journal.get(applied, key) != signature});
  };
  if (is_installed_by_manifest(cluster.kubernetes.cni, cluster.distro))
    add_manifest("CNI", cluster.kubernetes.cni, true);
  for (const auto& addon : cluster.addons) add_manifest("add-on " + addon.name, addon, false);
  const Json installed = from_scratch_ ? Json::object() : journal.section(objects);
  for (const auto& [key, paths] : installed.items()) {
    if (std::ranges::count(manifests_, key, &Manifest::key) == 0) dropped_.push_back(key);
  }

  for (const auto& playbook : cluster.playbooks) {
    const std::string key = fmt::format("playbook {} ({})", plays_.size() + 1, Path(playbook.file).filename().string());
    const std::string signature = playbook_signature(playbook);
    plays_.push_back({key, playbook, signature, plan.has_fresh_nodes() || journal.get(played, key) != signature});
    if (plays_.back().pending) expect_ansible();
  }
}

std::vector<Change> Extras::changes() const {
  std::vector<Change> changes;
  for (const auto& manifest : manifests_) {
    if (manifest.pending) changes.push_back({"apply", manifest.key, manifest.is_cni ? manifest.addon.name : ""});
  }
  for (const auto& key : dropped_) changes.push_back({"remove", key, "every object that it made", true});
  for (const auto& play : plays_) {
    if (play.pending) changes.push_back({"run", play.key});
  }
  return changes;
}

void Extras::fetch(Fetcher& fetcher, bool even_if_applied) {
  for_each_parallel(manifests_, [&](Manifest& manifest) {
    if (manifest.pending || even_if_applied) manifest.prepared = prepare_addon(manifest.addon, cluster_, fetcher);
  });
}

void Extras::note_as_pending(Journal& journal) const {
  if (from_scratch_) {
    for (const auto& section : sections_about_guests()) journal.clear(section);
  }
  for (const auto& manifest : manifests_) {
    if (manifest.pending) journal.set(applied, manifest.key, nullptr);
  }
  for (const auto& play : plays_) {
    if (play.pending) journal.set(played, play.key, nullptr);
  }
}

void Extras::apply(const Context& context, Bootstrapper& bootstrapper, Fetcher& fetcher,
                   const Manifest& manifest) const {
  const PreparedAddon& prepared = manifest.prepared;
  if (!prepared.images.empty()) bootstrapper.preload(context, cluster_.kubernetes_nodes(), fetcher, prepared.images);
  run_step(context.reporter, manifest.addon.name, "apply", [&] {
    Strings noted = paths_noted(context.journal, manifest.key);
    const Strings paths = apply_objects(context.api, prepared.objects, context.deadline(5min), [&](const auto& path) {
      if (std::ranges::count(noted, path) == 0) noted.push_back(path);
      context.journal.set(objects, manifest.key, noted);
    });
    Json current = context.journal.section(objects);
    current[manifest.key] = paths;
    std::erase_if(noted, [&](const std::string& path) { return holds_data(path) || is_listed(path, current); });
    delete_objects(context.api, noted);
    context.journal.set(objects, manifest.key, paths);
    if (prepared.is_installer) delete_objects(context.api, paths);
  });
  context.journal.set(applied, manifest.key, manifest.signature);
}

void Extras::apply_cni(const Context& context, Bootstrapper& bootstrapper, Fetcher& fetcher) const {
  for (const auto& manifest : manifests_) {
    if (manifest.pending && manifest.is_cni)
      context.phases.run("network", [&] { apply(context, bootstrapper, fetcher, manifest); });
  }
}

void Extras::apply_addons(const Context& context, Bootstrapper& bootstrapper, Fetcher& fetcher) const {
  for (const auto& manifest : manifests_) {
    if (manifest.pending && !manifest.is_cni)
      context.phases.run("add-ons", [&] { apply(context, bootstrapper, fetcher, manifest); });
  }
  for (const auto& key : dropped_) {
    Strings paths = paths_noted(context.journal, key);
    Json others = context.journal.section(objects);
    others.erase(key);
    std::erase_if(paths, [&](const std::string& path) { return is_listed(path, others); });
    run_step(context.reporter, key, "remove", [&] { delete_objects(context.api, paths); });
    for (const char* section : {applied, objects}) context.journal.set(section, key, nullptr);
  }
}

bool Extras::run_playbooks(const Context& context, Sites& sites, bool before_bootstrap) const {
  bool ran = false;
  for (const auto& play : plays_) {
    if (!play.pending || play.playbook.before_bootstrap != before_bootstrap) continue;
    context.reporter.note("running " + play.key);
    context.phases.run("playbooks", [&] {
      for (auto& site : sites) site.look();
      const Json inventory = inventory_of(folder_, members_of(sites, cluster_.name));
      if (const int code = run_playbook(play.playbook, inventory, folder_.kubeconfig(), {}, STDERR_FILENO); code != 0) {
        throw Error(fmt::format("{}: ansible-playbook exited with code {}", play.key, code),
                    "Its output is above. `k8slab up` runs it again.");
      }
    });
    context.journal.set(played, play.key, play.signature);
    ran = true;
  }
  return ran;
}

}  // namespace k8slab
