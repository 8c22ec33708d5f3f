#include "up/session.h"

#include <algorithm>

#include "addons/images.h"
#include "clones/folder.h"
#include "core/folders.h"
#include "nodes/context.h"
#include "playbooks/ansible.h"
#include "state/lifetime.h"
#include "up/keys.h"
#include "up/observe.h"
#include "up/preflight.h"
#include "up/provisioner.h"
#include "up/pull.h"
#include "up/reviver.h"
#include "up/rollout.h"

namespace k8slab {

Session::Guests::Guests(const Workplace& workplace, bool accepts_cloud_init_errors)
    : api(workplace.site.api(workplace.deadline(std::chrono::minutes(1)))),
      journal(workplace.site.folder.journal()),
      context(make_context(workplace.site.instances, api, workplace.reporter, workplace.phases, journal,
                           workplace.deadline, accepts_cloud_init_errors)) {}

void Session::lock() {
  site_.lock(reporter_);
}

Observed Session::observe_all() {
  Observed observed = observe(site_, source_.has_value());
  if (source_) observed.snapshot = source_->observed();
  for (auto& host : observed.hosts) host.offer = offers_[host.settings.name];
  observed.own_snapshots = own_snapshots_;
  observed.reboots = reboots_.value_or(observed.reboots);
  if (file_ && !source_ && !incomplete_addons_) incomplete_addons_ = incomplete_addons(site_);
  observed.incomplete_addons = incomplete_addons_.value_or(Strings());
  return observed;
}

Wanted Session::read_file_for(const Observed& observed) {
  const Host& first = site_.hypervisors.front().host;
  if (std::holds_alternative<CloneOf>(request_.start))
    return file_->read_for_clone(cloneable_origin(source_->index()), site_.name(), first);
  if (std::holds_alternative<Cached>(request_.start)) return file_->read_as_saved(cloneable_origin(source_->index()));
  // A clone's machines never change, so those of its snapshots are the same.
  if (observed.is_a_clone()) {
    site_.expect_nodes();
    return file_->read_for_clone(Origin(observed.marks()), site_.name(), first);
  }
  if (!source_) return file_->read_for(site_.hypervisors, site_.instances);
  Instances saved;
  for (const auto& mark : marks_in(source_->index())) {
    Hypervisor& hypervisor = hypervisor_named(site_.hypervisors, source_->observed().hosts.at(mark.domain));
    saved.push_back({guest_of(mark), mark.domain, &hypervisor, Power::off, mark});
  }
  return file_->read_for(site_.hypervisors, saved);
}

Lifetime Session::lifetime(const std::optional<Wanted>& file) const {
  const auto ttl = file ? file->cluster.ttl : std::nullopt;
  if (is_new_) return lifetime_from_now(ttl, request_.is_for_a_job ? host_lock_scope() : "");
  const Lifetime present = lifetime_of(site_.hypervisors, site_.name());
  return renewed(file ? Lifetime{.ttl = ttl, .runner = present.runner} : present, site_.name());
}

const Plan& Session::plan() {
  if (means_.id.empty()) set_up();
  Observed observed = observe_all();
  Goal goal{.name = site_.name(), .id = means_.id, .start = request_.start, .is_for_a_job = request_.is_for_a_job};
  goal.fills_cache = is_new_ && request_.fill_cache;
  means_.fill_cache = request_.fill_cache;
  if (file_) {
    goal.file = read_file_for(observed);
    goal.file->rebuild = request_.rebuild;
    for (const auto& warning : goal.file->cluster.warnings) warn_once(warning);
  }
  goal.lifetime = means_.lifetime = lifetime(goal.file);
  plan_ = make_plan(goal, observed);
  // Only nodes that run as they are can say whether their new configuration needs a restart.
  if (!source_ && !reboots_ && !plan_.all<step::Reconfigure>().empty()) {
    observed.reboots = reboots_.emplace(ask_about_reboots(plan_, bootstrapper(), site_.hypervisors));
    plan_ = make_plan(goal, observed);
  }
  return plan_;
}

void Session::check() {
  for (const auto& warning : check_hosts(site_, plan_)) warn_once(warning);
  if (source_ && !std::exchange(is_source_checked_, true)) source_->check(plan_, site_, reporter_);
  for (const auto& step : plan_.all<step::GiveMemory>()) {
    for (const auto& [node, obstacle] : step.obstacles) {
      if (is_from_cache(request_.start)) throw Damaged(node + ": " + obstacle);
      warn_once(boot_warning(node, obstacle));
    }
  }
  if (addresses_) {
    for (const auto& [host, amount] : plan_.memory)
      memory_.emplace_back(hypervisor_named(site_.hypervisors, host).connection, site_.name(), amount);
  }
  if (!plan_.cluster) return;

  if (request_.accepts_cloud_init_errors && !plan_.cluster->traits().has_ssh)
    throw UsageError("--accept-cloud-init-errors: " + plan_.cluster->traits().title + " has no cloud-init");
  if (!means_.secrets.values.empty()) bootstrapper();
  if (!plan_.all<step::RunPlaybook>().empty()) expect_ansible();
  const auto is_emulated_unasked = [](const Hypervisor& it) {
    return !it.platform.kvm && it.host.accel == Accel::automatic;
  };
  if (!plan_.fresh_nodes().empty() && std::ranges::any_of(site_.hypervisors, is_emulated_unasked)) {
    warn_once(
        "KVM is not available, so guests are emulated: expect minutes instead of seconds. Timeouts are five times as "
        "long");
  }
}

void Session::fetch() {
  const Cluster& cluster = *plan_.cluster;
  const bool is_first = !means_.fetcher;
  if (is_first)
    means_.fetcher.emplace(Cache(cache_folder()), cluster, site_.hypervisors.front().platform.arch, reporter_);
  Fetcher& fetcher = *means_.fetcher;
  if (is_first && request_.writes_lock) {
    means_.write_pins = [file = *request_.file, lock = lock_of(cluster, fetcher)] {
      write_lock(file.path, lock, file.is_a_variant());
    };
  }

  Supplies& supplies = means_.supplies;
  supplies.fetch(plan_, bootstrapper(), fetcher);
  check_disks(site_.hypervisors, plan_, supplies.images,
              supplies.payload ? std::filesystem::file_size(*supplies.payload) : 0);
}

std::map<std::string, Strings> Session::render_addons() {
  std::map<std::string, Strings> images;
  std::optional<Fetcher> fetcher;
  for (const auto& step : plan_.all<step::ApplyManifest>()) {
    const Addon& addon = step.work.addon;
    if (!addon.is_own()) continue;
    if (!fetcher)
      fetcher.emplace(Cache(cache_folder()), *plan_.cluster, site_.hypervisors.front().platform.arch, reporter_);
    try {
      PreparedAddon rendered = render_addon(addon, *plan_.cluster, *fetcher);
      images[step.work.key] = images_of(addon, rendered.objects);
    } catch (const ConnectionError& error) {
      warn_once(addon.name + " could not be checked: " + error.message);
    }
  }
  return images;
}

void Session::begin_claiming() {
  for (auto& hypervisor : site_.hypervisors) {
    if (hypervisor.pool) hypervisor.pool->activate();
    // No later command asks for the same claim of memory, as it would for another lock.
    remove_dead_locks(hypervisor.connection, false);
  }
  addresses_.emplace(connections_of(site_.hypervisors), free_addresses_lock);
  site_.look();
}

void Session::run(const PlanStep& step) {
  if (!step.if_asked_by.empty() && !guests_->asking_for_restart.contains(step.if_asked_by)) return;
  const auto* common = std::get_if<CommonStep>(&step.kind);
  const auto* on_host = std::get_if<HostStep>(&step.kind);
  const bool keeps_only_notes = step.is<step::SaveKeys>() || step.is<step::ForgetWork>();
  const bool revives = step.is<step::DefineSaved>() || step.is<step::GiveDisks>() || step.is<step::GiveMemory>();
  const bool defines = revives || (on_host != nullptr && !keeps_only_notes);
  if (!defines && std::exchange(is_look_stale_, false)) site_.look();
  if (defines) is_look_stale_ = true;

  const Workplace workplace{site_, plan_, {deadline_factor(accel()), request_.timeout}, phases_, reporter_};
  const bool is_for_guests = std::holds_alternative<GuestStep>(step.kind) || step.is<step::Boot>();
  if (plan_.cluster && is_for_guests && !guests_) guests_.emplace(workplace, request_.accepts_cloud_init_errors);
  if (common != nullptr) {
    std::visit(Reviver{workplace, source_}, *common);
  } else if (on_host != nullptr) {
    std::visit(Provisioner{workplace, means_}, *on_host);
  } else {
    std::visit(Rollout{workplace, means_, guests_->context, guests_->asking_for_restart},
               std::get<GuestStep>(step.kind));
  }
  release_memory_after(step);
}

void Session::release_memory_after(const PlanStep& step) {
  const bool is_all_resumed = step.is<step::GiveMemory>() && plan_.all<step::GiveMemory>().front().obstacles.empty();
  // New nodes boot after those that exist.
  const bool has_no_new_nodes = plan_.all<step::DefineNode>().empty();
  if (step.is<step::AwaitLeases>() || (has_no_new_nodes && (is_all_resumed || step.is<step::Boot>()))) memory_.clear();
}

Bootstrapper& Session::bootstrapper() {
  if (means_.bootstrapper) return *means_.bootstrapper;
  const Secrets stored = means_.secrets;
  means_.bootstrapper = make_bootstrapper(*plan_.cluster, means_.secrets, choose_tuning(*plan_.cluster, accel()));
  expect_no_new_keys(stored, means_.secrets, plan_);
  return *means_.bootstrapper;
}

Accel Session::accel() const {
  std::set<Accel> all;
  if (plan_.cluster && !plan_.is_a_clone) {
    for (const auto& hypervisor : site_.hypervisors) all.insert(hypervisor.platform.accel());
  } else if (source_) {
    for (const auto& machine : plan_.blueprint.machines) all.insert(node_record(machine.mark).accel);
  } else {
    for (const auto& instance : site_.instances) all.insert(instance.record().accel);
  }
  return all.contains(Accel::tcg) ? Accel::tcg : Accel::kvm;
}

void Session::warn_once(const std::string& warning) {
  if (warned_.insert(warning).second) reporter_.warn(warning);
}

UpResult Session::result() const {
  UpResult result{{{"name", site_.name()}}, changes_of(plan_), phases_.timings()};
  result.tunnelled = !site_.instances.empty() && site_.is_tunnelled();
  const auto waits = plan_.all<step::AwaitReady>();
  result.is_ready = !waits.empty() && waits.back().extent == Extent::everything;
  result.is_from_cache = is_from_cache(request_.start);
  if (plan_.cluster) {
    result.cluster = describe(*plan_.cluster);
  } else if (source_ && source_->index().heritage) {
    result.cluster = source_->index().heritage->cluster;
  }
  if (plan_.is_a_clone && result.cluster.contains("nodes")) {
    const auto nodes = source_ ? plan_.blueprint.node_marks() : Origin(marks_of(site_.hypervisors, site_.name())).nodes;
    result.cluster = describe_clone(result.cluster, nodes);
  }
  return result;
}

}  // namespace k8slab
