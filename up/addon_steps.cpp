#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "addons/apply.h"
#include "bootstrap/notes.h"
#include "nodes/ssh_access.h"
#include "playbooks/ansible.h"
#include "up/rollout.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

Strings paths_noted(const Journal& journal, const std::string& key) {
  return journal.section(notes::objects).value(key, Strings());
}

/// An object may have moved to another manifest, or to another version of its API.
bool is_listed(const std::string& path, const Json& paths_by_manifest) {
  return std::ranges::any_of(paths_by_manifest, [&](const Json& paths) {
    return std::ranges::any_of(paths, [&](const Json& other) { return is_same_object(path, other); });
  });
}

/// Notes only the objects that a manifest makes. One that it finds and changes is never deleted with it.
void apply_and_note(const Context& context, const std::string& key, const PreparedAddon& prepared) {
  Strings noted = paths_noted(context.journal, key);
  Strings made = apply_objects(context.api, prepared.objects, context.deadline(5min), [&](const auto& path) {
    if (std::ranges::count(noted, path) > 0) return;
    if (!is_listed(path, context.journal.section(notes::objects)) && context.api.get(path)) return;
    noted.push_back(path);
    context.journal.set(notes::objects, key, noted);
  });
  std::erase_if(made, [&](const std::string& path) { return std::ranges::count(noted, path) == 0; });

  Json current = context.journal.section(notes::objects);
  current[key] = made;
  std::erase_if(noted, [&](const std::string& path) { return holds_data(path) || is_listed(path, current); });
  delete_objects(context.api, noted);
  context.journal.set(notes::objects, key, made);
  if (prepared.is_installer) delete_objects(context.api, made);
}

}  // namespace

void Rollout::operator()(const step::ApplyManifest& step) const {
  const ManifestWork& work = step.work;
  const PreparedAddon& prepared = provisioner.supplies.manifests.at(work.key);
  context.phases.run(work.is_cni ? "network" : "add-ons", [&] {
    if (!prepared.images.empty()) bootstrapper.preload(context, cluster.kubernetes_nodes(), fetcher, prepared.images);
    run_step(context.reporter, work.addon.name, "apply", [&] { apply_and_note(context, work.key, prepared); });
  });
  context.journal.set(notes::applied, work.key, work.signature);
}

void Rollout::operator()(const step::RemoveManifest& step) const {
  Strings paths = paths_noted(context.journal, step.key);
  Json others = context.journal.section(notes::objects);
  others.erase(step.key);
  std::erase_if(paths, [&](const std::string& path) { return is_listed(path, others); });
  // First, so that a file that has it again after a run that was cut short gets it applied.
  context.journal.set(notes::applied, step.key, nullptr);
  run_step(context.reporter, step.key, "remove", [&] { delete_objects(context.api, paths); });
  context.journal.set(notes::objects, step.key, nullptr);
}

void Rollout::operator()(const step::RunPlaybook& step) const {
  const PlaybookWork& work = step.work;
  context.reporter.note("running " + work.key);
  context.phases.run("playbooks", [&] {
    for (auto& hypervisor : provisioner.hypervisors) hypervisor.look();
    const Json inventory = inventory_of(provisioner.folder, provisioner.instances());
    if (const int code = run_playbook(work.playbook, inventory, provisioner.folder.kubeconfig(), {}, STDERR_FILENO);
        code != 0) {
      throw Error(fmt::format("{}: ansible-playbook exited with code {}", work.key, code),
                  "Its output is above. `k8slab up` runs it again.");
    }
  });
  context.journal.set(notes::played, work.key, work.signature);
}

}  // namespace k8slab
