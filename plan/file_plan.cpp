#include "plan/file_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "bootstrap/notes.h"
#include "plan/cache_point.h"
#include "plan/changes.h"
#include "plan/clone_plan.h"
#include "plan/comparison.h"
#include "plan/noted_settings.h"
#include "plan/recovery.h"
#include "records/settings.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using Entry = NodeComparison;
using Filter = std::function<bool(const Entry&)>;

bool in_kubernetes(const Entry& entry) {
  return entry.node->in_kubernetes();
}

bool needs_restart(const Entry& entry) {
  return !entry.hardware.empty() && !entry.is_plugged && entry.power() != Power::off;
}

bool is_for_addon(const PlanStep& step) {
  return step.is<step::ApplyManifest>() || step.is<step::RemoveManifest>();
}

/// Turns the differences into steps, and puts them in order.
class Planner {
 public:
  Planner(Plan& plan, const Goal& goal, const Observed& observed)
      : plan_(plan),
        goal_(goal),
        file_(*goal.file),
        cluster_(plan.cluster.emplace(file_.cluster)),
        observed_(observed),
        found_(compare(*plan.cluster, observed, file_.rebuild)) {}

  void plan() {
    heal_nodes();
    define_networks();
    define_nodes();
    admit_nodes();
    make_volumes();
    const auto changes = [&](const Entry& it) {
      return it.needs_upgrade() || needs_restart(it) || it.is_plugged || !machine_config_changes(it).empty();
    };
    if (std::ranges::any_of(found_.nodes, changes)) change_existing_nodes();
    bring_up_all_nodes();
    remove_leavers();
    tidy();
    apply_addons();
    run_playbooks(false);
    if (plan_.is_a_clone) keep_what_a_clone_takes(plan_);
    finish();
  }

 private:
  void add(PlanStep step) { plan_.rollout.push_back(std::move(step)); }

  Strings names(const Filter& keep) const {
    Strings chosen;
    for (const auto& entry : found_.nodes | std::views::filter(keep)) chosen.push_back(entry.node->name);
    return chosen;
  }

  Json noted(const char* section) const {
    return found_.is_from_scratch ? Json::object() : observed_.journal.value(section, Json::object());
  }

  /// A new node needs every manifest's images, and every playbook.
  bool is_pending(const char* section, const Work& work) const {
    return std::ranges::any_of(found_.nodes, &Entry::is_fresh) ||
           std::ranges::count(observed_.incomplete_addons, work.key) > 0 ||
           noted(section).value(work.key, Json()) != work.signature;
  }

  bool has_changed(const std::string& setting) const {
    return settings_before_.contains(setting) && settings_before_[setting] != settings_[setting];
  }

  bool is_formed() const { return !found_.is_from_scratch && notes::say_formed(observed_.journal); }

  /// With `cni: none`, the nodes become Ready only once the user has installed one.
  step::AwaitReady await(Extent extent, Strings nodes = {}) const {
    return {cluster_.kubernetes.cni.name == "none" ? Extent::api : extent, std::move(nodes)};
  }

  void heal_nodes() {
    plan_.definitions = healing_of(observed_, [&](const DomainInfo& domain) {
      return std::ranges::any_of(found_.nodes, [&](const Entry& it) { return it.domain == &domain && !it.is_fresh; });
    });
    plan_.definitions.insert(plan_.definitions.begin(), step::SetLifetime{goal_.lifetime});
  }

  void define_networks() {
    for (const auto& host : observed_.hosts) {
      for (const auto& network : cluster_.networks) {
        const auto* info = find_network(host, network);
        plan_.definitions.emplace_back(
            step::DefineNetwork{host.settings.name, network.name, info == nullptr, info != nullptr && !info->active});
      }
    }
  }

  /// The node's extra disks that the file no longer has.
  std::vector<step::DeleteDisk> dropped_disks(const Entry& entry) {
    std::vector<step::DeleteDisk> steps;
    for (std::size_t place = 0; place < entry.disks_before.size(); ++place) {
      const ExtraDisk& disk = entry.disks_before[place];
      const std::string volume = extra_volume(entry.node->domain, disk.slot);
      if (entry.domain == nullptr || std::ranges::count(entry.node->disks, disk.slot, &ExtraDisk::slot) > 0) continue;
      Strings details{disk.name, format_size(disk.size), disk.mount};
      std::erase(details, "");
      steps.push_back({entry.node->host, volume,
                       fmt::format("{}: /dev/{}", entry.node->name, device_name(entry.disks_before, place)),
                       k8slab::join(details, ", ")});
    }
    return steps;
  }

  /// Those that no domain has: their node's domain was undefined by hand, or a run was cut short.
  void delete_stray_disks(const ObservedHost& host) {
    auto stray = host.volumes;
    for (const auto& entry : found_.nodes) {
      if (entry.host != &host) continue;
      for (const auto& volume : NodeVolumes(cluster_, *entry.node).all()) stray.erase(volume);
      for (const auto& dropped : dropped_disks(entry)) stray.erase(dropped.volume);
    }
    for (const auto& leaver : found_.leavers) {
      for (const auto& volume : leaver.domain->mark->volumes) {
        if (!is_shared_disk(volume)) stray.erase(volume);
      }
    }
    for (const auto& volume : stray | std::views::filter(is_disk))
      plan_.definitions.emplace_back(
          step::DeleteDisk{host.settings.name, volume, "volume " + volume, "no node of the file has it"});
  }

  void define_nodes() {
    auto& steps = plan_.definitions;
    for (const auto& host : observed_.hosts) delete_stray_disks(host);
    for (const auto& entry : found_.nodes) {
      const std::string& name = entry.node->name;
      const bool is_new = entry.domain == nullptr;
      if (entry.is_fresh) {
        steps.emplace_back(step::DefineNode{name, is_new && !entry.has_disk ? "" : entry.reason, entry.has_disk,
                                            entry.is_outside_etcd});
        std::ranges::move(dropped_disks(entry), std::back_inserter(steps));
      } else if (is_new) {
        steps.emplace_back(step::Refit{name});
      } else if (entry.hardware.empty() &&
                 disk_name_settings(entry.disks_before) != disk_name_settings(entry.node->disks)) {
        steps.emplace_back(step::NameDisks{name});
      }
      if (cluster_.autostart != (!is_new && entry.domain->autostart))
        steps.emplace_back(step::SetAutostart{name, is_new});
    }
  }

  void admit_nodes() {
    step::AdmitNodes step;
    for (const auto& leaver : found_.leavers) step.leaving.push_back(leaver.guest);
    for (const auto& network : cluster_.networks) {
      if (has_changed("allow rules of " + network.name)) step.changed.push_back(network.name);
    }
    for (const auto& host : observed_.hosts) {
      if (std::ranges::count(found_.nodes, &host, &Entry::host) == 0) continue;
      step.host = host.settings.name;
      plan_.definitions.emplace_back(step);
      step.changed.clear();
    }
  }

  /// Running nodes keep the file that they have open, and have no more use for it.
  void upload_payload() {
    const bool is_needed =
        std::ranges::any_of(found_.nodes, [](const Entry& it) { return it.is_fresh || it.upgrade_from; });
    step::UploadPayload step;
    for (const auto& entry : found_.nodes) {
      const std::string volume = NodeVolumes(cluster_, *entry.node).payload;
      // A node that was made with Talos 1.12 gets no such disk until it is defined anew.
      const bool keeps_definition = !entry.is_fresh && entry.domain != nullptr && entry.hardware.empty();
      if (cluster_.traits().has_machine_config && keeps_definition && !entry.domain->mark->volumes.contains(volume))
        continue;
      const bool is_missing = !entry.host->is_pool_stopped && !entry.host->volumes.contains(volume);
      if (volume.empty() || !(is_needed || is_missing)) continue;
      step.volume = volume;
      step.is_missing = step.is_missing || (is_missing && !entry.is_fresh && entry.domain != nullptr);
      if (std::ranges::count(step.hosts, entry.node->host) == 0) step.hosts.push_back(entry.node->host);
    }
    if (!step.hosts.empty()) plan_.volumes.emplace_back(step);
  }

  void replace_lost_volumes(const Entry& entry, std::set<std::string>& uploaded) {
    const ObservedHost& host = *entry.host;
    const NodeVolumes volumes(cluster_, *entry.node);
    if (const auto lost = host.lost_backing.find(volumes.root);
        lost != host.lost_backing.end() && uploaded.insert(host.settings.name + " " + lost->second).second)
      plan_.volumes.emplace_back(step::UploadBase{host.settings.name, lost->second, entry.node->name});
    // A refit makes the seed and the extra disks.
    Strings needed{volumes.console};
    if (entry.domain != nullptr && entry.hardware.empty()) {
      needed.push_back(volumes.seed);
      std::ranges::copy(volumes.extra, std::back_inserter(needed));
      std::ranges::copy(volumes.shared, std::back_inserter(needed));
    }
    for (const auto& volume : needed) {
      if (!volume.empty() && !host.is_pool_stopped && !host.volumes.contains(volume))
        plan_.volumes.emplace_back(step::ReplaceVolume{entry.node->name, volume});
    }
  }

  void make_volumes() {
    upload_payload();
    std::set<std::string> uploaded;
    for (const auto& entry : found_.nodes) {
      if (entry.is_fresh) continue;
      replace_lost_volumes(entry, uploaded);
      if (entry.hardware.empty() || entry.power() != Power::off) continue;
      if (entry.loses_power) plan_.volumes.emplace_back(step::CutPower{entry.node->name});
      std::ranges::move(dropped_disks(entry), std::back_inserter(plan_.volumes));
      plan_.volumes.emplace_back(step::Refit{entry.node->name, entry.hardware});
    }
    if (const Strings fresh = names(&Entry::is_fresh); !fresh.empty())
      plan_.volumes.emplace_back(step::MakeDisks{fresh});
  }

  void note_voters(const Filter& among) {
    const Strings joining = names([&](const Entry& entry) { return among(entry) && entry.is_outside_etcd; });
    if (!joining.empty()) add(step::NoteVoters{joining});
  }

  /// Leaves out those that an earlier call has had.
  void wake(const Filter& among) {
    std::vector<const DomainInfo*> domains;
    for (const auto& entry : found_.nodes | std::views::filter(among)) {
      if (!entry.is_fresh && entry.domain != nullptr && woken_.insert(entry.node->name).second)
        domains.push_back(entry.domain);
    }
    for (auto& step : waking_of(domains, goal_.start, is_formed())) add(std::move(step));
  }

  void boot(const Filter& among) {
    step::Boot step;
    step::AwaitLeases leases;
    // etcd needs them for its quorum until they have left.
    for (const auto& leaver : found_.leavers) {
      const bool is_revived = !plan_.revival.empty();
      if ((leaver.may_vote && leaver.has_disk) || is_revived) step.nodes.push_back(leaver.guest.name);
    }
    for (const auto& entry : found_.nodes | std::views::filter(among)) {
      const std::string& name = entry.node->name;
      if (!booted_.insert(name).second) continue;
      step.nodes.push_back(name);
      const bool was_stopped = !entry.is_fresh && entry.domain != nullptr && entry.power() != Power::running;
      if (was_stopped && plan_.revival.empty()) step.stopped.push_back(name);
      if (!entry.node->blank && (!is_formed() || entry.is_fresh || entry.power() == Power::off))
        leases.nodes.push_back(name);
    }
    if (cluster_.traits().runs_control_plane_itself) note_voters(among);
    add(step);
    if (!leases.nodes.empty()) add(leases);
    if (is_formed()) wake(among);
    add(step::Prepare{names([&](const Entry& entry) { return among(entry) && !entry.node->blank; })});
  }

  void join(const Filter& among, const Strings& changed) {
    const Strings members = names([&](const Entry& entry) { return among(entry) && in_kubernetes(entry); });
    if (members.empty()) return;
    if (!cluster_.traits().runs_control_plane_itself) note_voters(among);
    add(step::Join{members});
    // Until now, a node of an unfinished cluster may have had nothing that could set its clock.
    wake(among);
    add(step::Register{members, changed});
    add(step::ConnectPods{members});
  }

  bool may_drain(const Entry& entry) const {
    return in_kubernetes(entry) && std::ranges::any_of(found_.nodes, [&](const Entry& other) {
             return &other != &entry && !other.is_fresh && other.node->role == entry.node->role;
           });
  }

  /// Not before a node's restart, since its present kernel may lack what the file asks of the next.
  void set_up_kernels(const Filter& among) {
    const Strings nodes = names([&](const Entry& it) { return among(it) && it.node->kernel.has_settings(); });
    if (!nodes.empty()) add(step::SetUpKernels{nodes});
  }

  void restart(const Entry& entry) {
    const Node& node = *entry.node;
    if (may_drain(entry)) add(step::Drain{node.name});
    add(step::ShutDown{node.name});
    std::ranges::move(dropped_disks(entry), std::back_inserter(plan_.rollout));
    add(step::Refit{node.name, entry.hardware, step::Refit::When::restarting});
    add(step::Boot{{node.name}});
    if (!node.blank) add(step::Prepare{{node.name}});
    set_up_kernels([&](const Entry& it) { return &it == &entry; });
    if (node.in_kubernetes()) await_return(node.name);
  }

  void await_return(const std::string& node) {
    add(await(Extent::nodes, {node}));
    add(step::Undrain{node});
  }

  void restart_if_it_asks(const Entry& entry) {
    const std::string& name = entry.node->name;
    const auto first = plan_.rollout.size();
    if (may_drain(entry)) add(step::Drain{name});
    add(step::ShutDown{name});
    add(step::Boot{{name}});
    await_return(name);
    for (auto& step : plan_.rollout | std::views::drop(first)) step.if_asked_by = name;
  }

  Strings machine_config_changes(const Entry& entry) const {
    if (!cluster_.traits().has_machine_config || entry.is_fresh || !in_kubernetes(entry)) return {};
    Strings changes = entry.machine_config;
    // The node would put back those that its configuration names.
    if (has_changed("labels of " + entry.node->name) || has_changed("taints of " + entry.node->name))
      changes.emplace_back("labels or taints in its configuration");
    if (changes.empty() && node_settings_differ().value_or(false)) changes.emplace_back("node settings");
    return changes;
  }

  void reconfigure(const Entry& entry) {
    step::Reconfigure step{entry.node->name, machine_config_changes(entry), needs_restart(entry)};
    if (step.differences.empty()) return;
    if (observed_.reboots.contains(step.node)) step.reboots = observed_.reboots.at(step.node);
    add(step);
    if (step.is_before_restart) {
      restart(entry);
    } else {
      restart_if_it_asks(entry);
    }
    add(step::NoteConfigured{step.node});
  }

  void upgrade_images() {
    for (const auto& entry : found_.nodes) {
      if (!entry.image_upgrade_from) continue;
      add(step::UpgradeImage{entry.node->name, *entry.image_upgrade_from});
      await_return(entry.node->name);
    }
  }

  /// New nodes must not join an older control plane, so these come first.
  void change_existing_nodes() {
    const Filter exists = [](const Entry& entry) { return !entry.is_fresh; };
    boot(exists);
    // An upgrade needs a healthy cluster, while a new configuration may be what heals it.
    const bool upgrades = std::ranges::any_of(found_.nodes, &Entry::needs_upgrade);
    if (upgrades) join(exists, {});
    upgrade_images();
    const Strings control_planes = names([&](const Entry& it) { return exists(it) && it.node->is_control_plane(); });
    for (const auto& entry : found_.nodes | std::views::filter(exists)) {
      const std::string& name = entry.node->name;
      // A machine configuration names the release, so it comes between the two.
      if (entry.upgrade_from) add(step::SendRelease{name});
      reconfigure(entry);
      if (!entry.upgrade_from) continue;
      add(step::Upgrade{name, *entry.upgrade_from, {name == control_planes.front(), name == control_planes.back()}});
      add(await(Extent::nodes, {name}));
    }
    if (!upgrades) join(exists, {});
    for (const auto& entry : found_.nodes | std::views::filter(needs_restart)) {
      if (machine_config_changes(entry).empty()) restart(entry);
    }
    for (const auto& entry : found_.nodes | std::views::filter(&Entry::is_plugged))
      add(step::Refit{entry.node->name, entry.hardware, step::Refit::When::running});
  }

  Strings changed_labels_and_taints() const {
    Strings changed;
    for (const auto& node : cluster_.nodes) {
      for (const char* kind : {"labels of ", "taints of "}) {
        if (has_changed(kind + node.name)) changed.push_back(kind + node.name);
      }
    }
    return changed;
  }

  /// Unknown until an `up` has noted them.
  std::optional<bool> node_settings_differ() const {
    const Json before = noted(notes::cluster).value("node settings", Json());
    return before.is_null() ? std::nullopt : std::optional(before != node_settings_signature(cluster_));
  }

  void configure_nodes(bool gives_logins) {
    if (cluster_.traits().has_machine_config) return;
    // Mirrors come with the seed, and an earlier release noted nothing of them.
    const bool has_more_than_mirrors = (gives_logins && !cluster_.trust.logins.empty()) ||
                                       !cluster_.trust.authorities.empty() || !cluster_.proxy.url.empty() ||
                                       !cluster_.registry.empty() || !cluster_.runtime.patches.empty();
    const bool differs = node_settings_differ().value_or(has_more_than_mirrors);
    const Strings nodes = names([&](const Entry& entry) {
      return !entry.node->blank && (differs || (entry.is_fresh && has_more_than_mirrors));
    });
    if (!nodes.empty()) add(step::Configure{nodes, differs && !found_.is_from_scratch, gives_logins});
  }

  void install_builds() {
    const Strings nodes = names([&](const Entry& it) {
      const Mark present = it.is_fresh || it.domain == nullptr ? Mark() : *it.domain->mark;
      return in_kubernetes(it) && !differences(present, build_settings(cluster_)).empty();
    });
    const auto is_in_use = [&](const Entry& it) {
      return !it.is_fresh && std::ranges::count(nodes, it.node->name) > 0;
    };
    if (!nodes.empty()) add(step::InstallBuilds{nodes, std::ranges::any_of(found_.nodes, is_in_use)});
  }

  /// Before any boot, so that a port that is taken costs no wait.
  void open_ports() {
    const Json before = observed_.journal.value(notes::cluster, Json::object()).value("ports", Json::array());
    if (before.empty() && cluster_.ports.empty()) return;
    if (plan_.is_a_clone) expect_filter_to_admit(cluster_, before);
    plan_.rollout.insert(plan_.rollout.begin(),
                         step::OpenPorts{cluster_.ports, before != Json(cluster_.ports), observed_.are_ports_closed});
  }

  void bring_up_all_nodes() {
    const Filter every = [](const Entry&) { return true; };
    boot(every);
    set_up_kernels(every);
    for (const auto& entry : found_.nodes | std::views::filter(&Entry::takes_devices))
      add(step::TakeDevices{entry.node->name, entry.hardware.empty()});
    // First, since a patch may need a program of the user's.
    install_builds();
    configure_nodes(!goal_.fills_cache);
    // A playbook may have rebooted the nodes.
    if (run_playbooks(true)) add(step::Prepare{names(in_kubernetes)});
    join(every, changed_labels_and_taints());
    for (const auto& manifest : file_.manifests) {
      if (manifest.is_cni && is_pending(notes::applied, manifest)) add(step::ApplyManifest{manifest});
    }
    add(await(Extent::system, names(in_kubernetes)));
  }

  void remove_leavers() {
    if (found_.leavers.empty()) return;
    // Workers first, so that the control plane is whole while pods move.
    for (const auto& leaver : found_.leavers | std::views::reverse) {
      const bool is_running = leaver.domain->power == Power::running || !plan_.revival.empty();
      if (leaver.guest.in_kubernetes() && is_running) add(step::Drain{leaver.guest.name});
      if (leaver.may_vote) {
        add(step::LeaveEtcd{leaver.guest});
        add(step::NoteVoters{{leaver.guest.name}, false});
      }
      add(step::RemoveNode{leaver.guest});
    }
    add(step::ConnectPods{names(in_kubernetes)});
    add(await(Extent::system, names(in_kubernetes)));
  }

  void tidy() {
    step::Tidy step;
    for (const auto& host : observed_.hosts) {
      for (const auto& info : host.networks) {
        if (belongs_to(info.mark, goal_.name) && !info.mark->is_imported && info.name != access_network(goal_.name) &&
            std::ranges::count(cluster_.networks, info.name, &Network::libvirt_name) == 0)
          step.networks.insert(info.name);
      }
    }
    add(step);
  }

  /// Helm takes over no object of another's, while an object can move from one manifest to the next without a break.
  bool must_make_way(const std::string& key) const {
    return Release::from_key(key) || std::ranges::any_of(cluster_.addons, [&](const Addon& addon) {
             return addon.release() && Addon{addon.name, Manifests()}.key() == key;
           });
  }

  void fill_cache_after(std::size_t addons) {
    if (!goal_.fills_cache || cached_addon_count(cluster_) != addons) return;
    await_everything();
    add(step::FillCache{});
    if (!cluster_.trust.logins.empty()) configure_nodes(true);
  }

  void apply_addons() {
    Strings leaving;
    const Json installed = noted(notes::objects);
    for (const auto& [key, paths] : installed.items()) {
      if (std::ranges::count(file_.manifests, key, &Work::key) == 0) leaving.push_back(key);
    }
    // The last first, since a chart may need the operator of an earlier one to let go of its objects.
    for (const auto& key : leaving | std::views::reverse) {
      if (must_make_way(key)) add(step::RemoveManifest{key});
    }
    std::size_t applied = 0;
    for (const auto& manifest : file_.manifests | std::views::filter(std::not_fn(&ManifestWork::is_cni))) {
      fill_cache_after(applied++);
      if (is_pending(notes::applied, manifest)) add(step::ApplyManifest{manifest});
    }
    fill_cache_after(applied);
    for (const auto& key : leaving) {
      if (!must_make_way(key)) add(step::RemoveManifest{key});
    }
  }

  bool run_playbooks(bool before_bootstrap) {
    const auto count = plan_.rollout.size();
    for (const auto& work : file_.playbooks) {
      if (work.playbook.before_bootstrap == before_bootstrap && is_pending(notes::played, work))
        add(step::RunPlaybook{work});
    }
    return plan_.rollout.size() > count;
  }

  /// The last `up` ran to its end, and no change needs the bootstrap's work on the nodes.
  bool is_settled() const {
    const auto needs_no_login = [&](const PlanStep& step) {
      return step.is<step::Register>() || step.is<step::AdmitNodes>() || step.is<step::Wake>() || is_for_addon(step) ||
             changes_of(step, plan_).empty();
    };
    return !settings_before_.is_null() && std::ranges::all_of(plan_.definitions, needs_no_login) &&
           std::ranges::all_of(plan_.volumes, needs_no_login) && std::ranges::all_of(plan_.rollout, needs_no_login);
  }

  void spare_the_logins() {
    const bool is_revived = !plan_.revival.empty();
    const bool registers = !is_revived || !changed_labels_and_taints().empty();
    std::erase_if(plan_.rollout, [&](const PlanStep& step) {
      if (step.is<step::Boot>()) return !is_revived;
      if (step.is<step::Register>()) return !registers;
      return !step.is<step::Wake>() && !step.is<step::AwaitReady>() && !is_for_addon(step);
    });
  }

  /// It takes the place of a lesser wait after which nothing has changed.
  void await_everything() {
    Steps& steps = plan_.rollout;
    const auto last =
        std::find_if(steps.rbegin(), steps.rend(), [](const PlanStep& it) { return !it.is<step::Tidy>(); });
    if (last != steps.rend() && last->is<step::AwaitReady>()) steps.erase(std::prev(last.base()));
    add(await(Extent::everything, names(in_kubernetes)));
  }

  /// Puts the journal's steps around the others, now that it is known what those do.
  void finish() {
    const bool is_overdue = settings_before_.is_null() && changes_of_the_file(plan_).empty();
    const bool is_settled = this->is_settled();
    if (is_settled) spare_the_logins();
    await_everything();
    open_ports();
    add(step::Finish{is_overdue});

    step::ForgetWork forget{
        .everything = found_.is_from_scratch,
        .settings = !is_settled,
        .node_settings = !plan_.all<step::Configure>().empty() || !plan_.all<step::Reconfigure>().empty()};
    for (const auto& it : plan_.all<step::ApplyManifest>()) forget.manifests.push_back(it.work.key);
    for (const auto& it : plan_.all<step::RunPlaybook>()) forget.playbooks.push_back(it.work.key);
    plan_.definitions.insert(plan_.definitions.begin(), {step::SaveKeys{}, forget});
  }

  Plan& plan_;
  const Goal& goal_;
  const Wanted& file_;
  const Cluster& cluster_;
  const Observed& observed_;
  const Comparison found_;
  const Json settings_ = live_settings(cluster_);
  /// Null if the last `up` did not run to its end.
  const Json settings_before_ = noted(notes::cluster).value("settings", Json());
  std::set<std::string> booted_;
  std::set<std::string> woken_;
};

}  // namespace

void plan_file(Plan& plan, const Goal& goal, const Observed& started) {
  try {
    Planner(plan, goal, started).plan();
  } catch (const UsageError&) {
    throw;
  } catch (Error& error) {
    if (!plan.is_a_clone) throw;
    error.hint = started.marks().front().clone->is_from_cache()
                     ? fmt::format(
                           "Undo them in the file; or run `k8slab down {}` and `k8slab up`. With --no-cache, "
                           "that gives a cluster which can be changed in place.",
                           goal.name)
                     : "Undo them in the file; or make them in the original, save a new snapshot, and clone that.";
    throw;
  }
}

}  // namespace k8slab
