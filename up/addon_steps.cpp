#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <regex>

#include "access/ports.h"
#include "access/ssh_access.h"
#include "addons/apply.h"
#include "addons/own_registry.h"
#include "addons/unserved.h"
#include "bootstrap/notes.h"
#include "core/tasks.h"
#include "images/oci_archive.h"
#include "kube/diagnosis.h"
#include "kube/kinds.h"
#include "kube/waiting.h"
#include "nodes/link/link.h"
#include "nodes/ready.h"
#include "playbooks/ansible.h"
#include "up/ownership.h"
#include "up/rollout.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

Objects without_kept(Objects objects) {
  std::erase_if(objects, [](const Json& object) {
    return text_at(object, "/metadata/annotations/helm.sh~1resource-policy") == "keep";
  });
  return objects;
}

/// What Helm makes for a release, and does not delete with it.
Strings paths_beside(const KubeClient& api, const Release& release, Objects rendered) {
  std::erase_if(rendered, [](const Json& object) {
    return full_kind(object) != "CustomResourceDefinition.apiextensions.k8s.io";
  });
  Strings paths = paths_of(api, without_kept(std::move(rendered)));
  paths.insert(paths.begin(), "/api/v1/namespaces/" + release.space);
  return paths;
}

/// Helm says only that a hook has failed, as in "Job/shop/migrate not ready".
void add_failed_hook(const KubeClient& api, Error& error) {
  std::smatch hook;
  if (!std::regex_search(error.evidence, hook,
                         std::regex(R"(resource (Job|Pod)/([a-z0-9-]+)/([a-z0-9.-]+) not ready)")))
    return;
  error.message = fmt::format("the hook {} {} did not succeed", hook.str(1), hook.str(3));
  error.evidence += "\n" + diagnose(api, hook.str(2), hook.str(3));
}

void note_workloads(Journal& journal, const ManifestWork& work, Strings paths) {
  std::erase_if(paths, [&](const std::string& path) { return !work.addon.waits || !is_workload(path); });
  journal.set(notes::workloads, work.key, paths);
}

void install_chart(const Context& context, const Helm& helm, const ManifestWork& work, const PreparedAddon& prepared,
                   Ownership& owned) {
  const Release release = work.addon.release().value();
  const Strings beside = paths_beside(context.api, release, prepared.objects);
  owned.claim_if_new(beside);
  const auto is_whole = [&] { return !lost_workloads(context.api, context.journal).contains(work.key); };
  Objects made;
  WaitDisplay display(context.api);
  const auto install = [&] {
    run_guarded([&] { display.show("Helm and the chart's hooks", release.space, release.name); },
                [&] {
                  made = helm.install(context.api, release, prepared.chart.value(), prepared.signature, is_whole,
                                      context.deadline(5min));
                });
  };
  try {
    run_with_evidence(install, [&] { return diagnose(context.api, release.space, release.name); });
  } catch (Error& error) {
    add_failed_hook(context.api, error);
    throw;
  }
  const Strings paths = work.addon.waits ? paths_of(context.api, made) : Strings();
  wait_for_objects(context.api, paths, context.deadline(5min));
  note_workloads(context.journal, work, paths);
  owned.keep_only(beside);
}

/// Whether another add-on runs something, or may, since it was not waited for.
bool follows_an_operator(const Cluster& cluster, const Journal& journal, const std::string& key) {
  const auto may_run = [&](const Addon& other) {
    const Json workloads = journal.get(notes::workloads, other.key());
    return other.key() != key && !workloads.is_null() && (!other.waits || !workloads.empty());
  };
  return std::ranges::any_of(cluster.addons, may_run);
}

void await_deletion(const Context& context, const Strings& paths, Duration timeout) {
  WaitDisplay display(context.api);
  wait_until("the deletion of its objects", timeout, [&]() -> Pending {
    for (const auto& [path, object] : context.api.get_all(paths, Detail::metadata)) {
      if (!is_leaving(object)) continue;
      display.show(path + " is still being deleted");
      return path + " is still being deleted";
    }
    return {};
  });
}

void uninstall_chart(const Context& context, const Helm& helm, const Release& release, Ownership& owned) {
  owned.claim(paths_of(context.api, without_kept(helm.hooks_of(context.api, release))));
  helm.uninstall(context.api, release, context.deadline(5min));
  // The next add-on may be the same chart under another name.
  await_deletion(context, owned.delete_all(), context.deadline(5min));
}

void remove_objects(const Context& context, const std::string& key, Ownership& owned) {
  const Strings paths = owned.delete_all();
  try {
    await_deletion(context, paths, context.deadline(1min));
  } catch (const Error& error) {
    // The controller behind a finalizer may have gone with the add-on, and then no later `up` would get past this.
    context.reporter.warn(
        fmt::format("{}: {}. `kubectl describe` shows the finalizer that holds it.", key, error.message));
  }
}

}  // namespace

void Rollout::expect_pushed(const Strings& images) const {
  for (const auto& image : images) {
    const Endpoint registry = context.reach(cluster.first_control_plane(), registry_port);
    if (has_been_pushed(image, registry, bootstrapper.admin(), context.deadline(2min))) continue;
    const std::string here = registry_on_this_machine(site.folder) + image.substr(cluster.registry.size());
    throw Error(
        "the cluster's registry does not have " + image,
        fmt::format("The registry is up. Push the image, as with `docker push {}`, and `k8slab up` carries on.", here));
  }
}

void Rollout::preload(const Strings& images) const {
  const auto archives = cached_oci_archives(*means.fetcher, images);
  Strings names;
  for (const auto& [name, archive] : archives) names.push_back(name);
  for_each_parallel(cluster.kubernetes_nodes(), [&](const Node& node) {
    const Instance machine = instance(node.name);
    const auto link = link_to({site, machine, deadline, reporter});
    const StringMap present = link->may_have_images(names) ? link->images(names) : StringMap();
    for (const auto& entry : archives) {
      if (present.contains(entry.first)) continue;
      context.step(node, "load " + entry.first,
                   [&] { link->import_images(entry.second, {entry.first}, [](Bytes, Bytes) {}); });
    }
  });
}

void Rollout::operator()(const step::ApplyManifest& step) const {
  const ManifestWork& work = step.work;
  const Supplies& supplies = means.supplies;
  const PreparedAddon& prepared = supplies.manifests.at(work.key);
  context.phases.run(work.is_cni ? "network" : "add-ons", [&] {
    if (!prepared.images.empty()) preload(prepared.images);
    run_step(context.reporter, work.addon.name, prepared.chart ? "install" : "apply", [&] {
      if (!work.is_cni) expect_pushed(prepared.pushed_images);
      for (const auto& warning : unserved_in(prepared.objects, cluster, context.api))
        context.reporter.warn(work.addon.name + ": " + warning);
      Ownership owned(context.api, context.journal, work.key);
      if (prepared.chart) return install_chart(context, supplies.helm.value(), work, prepared, owned);
      Objects of_registry;
      if (work.addon.is_registry()) {
        of_registry = prepared.objects;
        of_registry.insert(of_registry.begin(), registry_certificate(cluster, bootstrapper.authority()));
      }
      const Strings paths =
          apply_objects(context.api, work.addon.is_registry() ? of_registry : prepared.objects,
                        {.timeout = context.deadline(5min),
                         .waits = work.addon.waits,
                         .follows_an_operator = follows_an_operator(cluster, context.journal, work.key),
                         .origins = prepared.origins,
                         .before_applying = [&](const Strings& next) { owned.claim_if_new(next); }});
      note_workloads(context.journal, work, paths);
      owned.keep_only(paths);
    });
  });
  context.journal.set(notes::applied, work.key, prepared.signature);
}

void Rollout::operator()(const step::RemoveManifest& step) const {
  // First, so that a file that has it again after a run that was cut short gets it applied.
  context.journal.set(notes::applied, step.key, nullptr);
  context.journal.set(notes::workloads, step.key, nullptr);
  Ownership owned(context.api, context.journal, step.key);
  run_step(context.reporter, step.key, "remove", [&] {
    if (const auto release = Release::from_key(step.key))
      return uninstall_chart(context, means.supplies.helm.value(), *release, owned);
    remove_objects(context, step.key, owned);
  });
  owned.forget();
}

void Rollout::operator()(const step::RunPlaybook& step) const {
  const PlaybookWork& work = step.work;
  context.reporter.note("running " + work.key);
  context.phases.run("playbooks", [&] {
    site.look();
    const Json inventory = inventory_of(site.folder, site.instances);
    if (const int code = run_playbook(work.playbook, inventory, site.folder.kubeconfig(), {}, STDERR_FILENO);
        code != 0) {
      throw Error(fmt::format("{}: ansible-playbook exited with code {}", work.key, code),
                  "Its output is above. `k8slab up` runs it again.");
    }
  });
  context.journal.set(notes::played, work.key, work.signature);
}

}  // namespace k8slab
