#pragma once

#include <algorithm>
#include <ranges>

#include "bootstrap/membership.h"
#include "bootstrap/notes.h"
#include "plan/changes.h"
#include "plan/disks.h"
#include "plan/executor.h"
#include "plan/noted_settings.h"
#include "records/settings.h"
#include "tests/support/support.h"
#include "virt/domain_xml.h"
#include "virt/volume_names.h"

namespace k8slab {

/// A model of one hypervisor and of the guests on it. It does to itself what each step does to the real ones, and fails
/// the test where the real ones would break or lose data that no change had announced.
class World {
 public:
  struct Interrupted {};

  /// What is inside the guests.
  struct Inside {
    /// What is on each disk: a number that no other disk has had.
    std::map<std::string, int> contents;
    std::set<std::string> etcd;
    /// By the name of each node in Kubernetes, the founding of the cluster that it joined.
    std::map<std::string, int> members;
    int founding = 0;

    bool operator==(const Inside&) const = default;
  };

  struct Saved {
    Snapshot index;
    Inside inside;
  };

  explicit World(std::string name = "lab") { observed.cluster = std::move(name); }

  Observed observed{.hosts = {{.settings = {"default", "qemu:///system", "default"},
                               .pool = "default",
                               .offer = {.machine_types = {"q35"}},
                               .pool_folder = "/pool"}}};
  Inside inside;
  /// By node: what has been changed inside it since its first boot.
  std::map<std::string, std::set<std::string>> changed_guests;
  /// The nodes whose clocks are wrong, whatever their marks say.
  std::set<std::string> late;
  /// The one that a restore or a clone starts from.
  std::optional<Saved> saved;
  bool fills_cache = false;
  /// The write after this many finds the pool full.
  int writes_left = -1;

  ObservedHost& host() { return observed.hosts.front(); }

  DomainInfo* domain(const std::string& name) {
    const auto found = std::ranges::find(host().domains, name, &DomainInfo::name);
    return found == host().domains.end() ? nullptr : &*found;
  }

  DomainInfo& node(const std::string& name) {
    return *std::ranges::find_if(host().domains, [&](const DomainInfo& it) { return guest_of(*it.mark).name == name; });
  }

  /// An empty file is none. Each add-on's and playbook's name stands for its content.
  Plan plan(const std::string& file, const Strings& rebuild = {}, const Start& start = AsItIs()) {
    Goal goal{.name = observed.cluster, .id = "id", .start = start, .fills_cache = fills_cache};
    observed.snapshot.reset();
    if (!std::holds_alternative<AsItIs>(start)) {
      observed.snapshot = {saved.value().index};
      for (const auto& name : saved->index.domains()) observed.snapshot->hosts[name] = host().settings.name;
    }
    if (file.empty()) return make_plan(goal, observed);

    Wanted& wanted = goal.file.emplace(Wanted{.cluster = cluster_from(file), .rebuild = rebuild});
    Cluster& cluster = wanted.cluster;
    host().settings = cluster.hosts.front();
    for (auto& it : cluster.nodes) it.domain = renamed(it.domain, cluster.name, goal.name);
    for (auto& it : cluster.networks) it.libvirt_name = renamed(it.libvirt_name, cluster.name, goal.name);
    for (const auto& addon : cluster.addons) wanted.manifests.push_back({{addon.key(), addon.name}, addon});
    for (const auto& playbook : cluster.playbooks)
      wanted.playbooks.push_back({{playbook.file, playbook.file}, playbook});
    return make_plan(goal, observed);
  }

  /// The effect that has this number throws `Interrupted` in its place.
  void interrupt_at(int effect) { effects_left_ = effect; }

  void run(const Plan& plan, const PlanStep& step) {
    plan_ = &plan;
    if (!step.if_asked_by.empty() && !observed.reboots[step.if_asked_by]) return;
    effect();
    step.visit([&](const auto& it) { apply(it); });
  }

  void run(const Plan& plan, int interrupted_effect = -1) {
    interrupt_at(interrupted_effect);
    for (const Steps* stage : {&plan.replacement, &plan.revival, &plan.definitions, &plan.volumes, &plan.rollout}) {
      for (const auto& step : *stage) run(plan, step);
    }
  }

  void up(const std::string& file) { run(plan(file)); }

  /// The cluster matches this file.
  void save(const std::string& file) { save(*plan(file).cluster); }

  void save(const Cluster& cluster) {
    Snapshot index{.name = "clean", .cluster = cluster.name};
    for (const auto& name : notes::all) index.journal[name] = section(name.c_str());
    index.heritage = {.cluster = describe(cluster), .arch = host().platform.arch};
    for (const auto& network : host().networks) index.heritage->networks[network.name] = facts_of(*network.mark);
    for (const auto& it : cluster.nodes) {
      const NodeVolumes volumes(cluster, it);
      const std::string xml = domain_xml(cluster, it, host().platform, "/pool", *domain(it.domain)->mark);
      Strings copied = volumes.extra;
      copied.insert(copied.end(), {volumes.root, volumes.seed});
      copied.insert(copied.end(), volumes.boot_pins.begin(), volumes.boot_pins.end());
      index.machines[it.domain] = {.definition = xml, .disks = copied, .running = xml};
    }
    saved = {index, inside};
  }

  void pause(const std::string& name) {
    node(name).power = Power::paused;
    late.insert(name);
  }

  /// All that a user could tell apart.
  std::string state() const {
    Json all{observed.journal, inside.contents, inside.etcd, observed.hosts.front().volumes};
    for (const auto& it : observed.hosts.front().domains) all.push_back({it.power, it.autostart, facts_of(*it.mark)});
    for (const auto& it : observed.hosts.front().networks) all.push_back({it.active, facts_of(*it.mark)});
    return all.dump();
  }

  void lose_volume(const std::string& volume) {
    host().volumes.erase(volume);
    inside.contents.erase(volume);
    if (volume == root_volume(split(volume, '.').front())) inside.members.erase(split(volume, '.').front());
  }

  void lose_domain(const std::string& name) {
    late.erase(name);
    std::erase_if(host().domains, [&](const DomainInfo& it) { return it.name == name; });
  }

 private:
  const Cluster& cluster() const { return *plan_->cluster; }
  Json& section(const char* name) { return observed.journal.emplace(name, Json::object()).first.value(); }

  void effect() {
    if (effects_left_-- == 0) throw Interrupted();
  }

  void make(const std::string& volume) {
    effect();
    if (writes_left-- == 0) throw Error("the pool is full");
    if (!volume.empty() && host().volumes.insert(volume).second && is_disk(volume))
      inside.contents[volume] = ++last_content_;
  }

  void make_all(const std::vector<Strings>& lists) {
    for (const auto& volume : lists | std::views::join) make(volume);
  }

  void destroy(const std::string& volume) {
    effect();
    const std::string node = split(volume, '.').front();
    const auto announces_it = [&](const Change& change) {
      const bool is_root = volume == root_volume(node);
      return (change.destroys_data || plan_->spares_questions_of_the_file) &&
             ((change.subject == node && (is_root || change.action == "remove")) ||
              change.subject == "volume " + volume || (!is_root && change.subject.starts_with(node + ":")));
    };
    EXPECT_TRUE(!inside.contents.contains(volume) || std::ranges::any_of(changes_of(*plan_), announces_it)) << volume;
    lose_volume(volume);
  }

  Mark& define(const Node& node) {
    effect();
    if (domain(node.domain) == nullptr) host().domains.push_back({.name = node.domain, .free_slots = 4});
    return *(domain(node.domain)->mark = node_mark(cluster(), node, host().platform.accel(), "default", "id"));
  }

  void expect_running(const Strings& nodes) {
    for (const auto& name : nodes) EXPECT_EQ(node(name).power, Power::running) << name;
  }

  /// Takes away a disk that the user has given up by naming a snapshot.
  void give_up(const std::string& volume) {
    const auto steps = plan_->all<step::DefineSaved>();
    EXPECT_TRUE(!inside.contents.contains(volume) || std::ranges::any_of(steps, &step::DefineSaved::replaces_disks));
    effect();
    lose_volume(volume);
  }

  void apply(const OneOf<step::SaveKeys, step::SetLifetime, step::AdmitNodes, step::AwaitLeases, step::Register,
                         step::ConnectPods, step::SendRelease, step::Drain, step::Undrain, step::AnnounceRegistry> auto&
             /*step_that_leaves_no_trace_here*/) {}

  void apply(const step::RemoveClone& /*step*/) {
    for (const auto& volume : std::set(host().volumes)) give_up(volume);
    effect();
    host().domains.clear();
    effect();
    host().networks.clear();
    observed.journal = Json::object();
  }

  void apply(const step::StartNetworks& /*step*/) {
    for (auto& network : host().networks) network.active = true;
  }

  void apply(const step::Discard& step) {
    for (auto& it : host().domains) it.power = Power::off;
    for (const auto& it : std::vector(host().domains)) {
      const bool is_outsider = std::ranges::count(step.outsiders, guest_of(*it.mark).name) > 0;
      for (const auto& volume : it.mark->volumes) {
        if (is_outsider && is_volume_of(volume, it.name)) destroy(volume);
        if (is_disk(volume)) give_up(volume);
      }
      if (is_outsider) lose_domain(it.name);
    }
  }

  void apply(const step::DefineSaved& /*step*/) {
    observed.journal = saved->index.journal;
    inside.etcd = saved->inside.etcd;
    inside.founding = saved->inside.founding;
    for (const auto& network : plan_->blueprint.networks) {
      effect();
      host().networks.push_back({.name = network.mark.network, .active = true, .mark = network.mark});
    }
    for (const auto& machine : plan_->blueprint.machines) {
      effect();
      if (domain(machine.mark.domain) == nullptr) host().domains.push_back({machine.mark.domain});
      domain(machine.mark.domain)->mark = machine.mark;
    }
  }

  void apply(const step::GiveDisks& step) {
    make(step.empty_payload);
    for (const auto& machine : plan_->blueprint.machines) {
      for (const auto& disk : saved->index.machines.at(machine.saved_domain).disks) {
        const std::string volume = renamed(disk, machine.saved_domain, machine.mark.domain);
        EXPECT_FALSE(inside.contents.contains(volume)) << volume;
        make(volume);
        if (is_disk(disk)) inside.contents[volume] = saved->inside.contents.at(disk);
      }
      make(console_volume(machine.mark.domain));
      inside.members[machine.saved_domain] = saved->inside.members.at(machine.saved_domain);
    }
  }

  void apply(const step::GiveMemory& /*step*/) {
    for (const auto& machine : plan_->blueprint.machines) {
      effect();
      if (machine.obstacle.empty()) pause(guest_of(machine.mark).name);
    }
  }

  void apply(const step::Wake& step) {
    expect_running(step.nodes);
    for (const auto& name : step.nodes) {
      effect();
      late.erase(name);
      node(name).mark->is_clock_behind = false;
    }
    if (step.after == step::Wake::After::cloning) host().networks.front().mark->clone->is_unfinished = false;
  }

  void apply(const step::ForgetWork& step) {
    if (step.everything) observed.journal = Json::object();
    if (step.settings) section(notes::cluster).erase("settings");
    if (step.node_settings) section(notes::cluster)["node settings"] = "";
    for (const auto& key : step.manifests) section(notes::applied).erase(key);
    for (const auto& key : step.playbooks) section(notes::played).erase(key);
  }

  void apply(const step::Heal& step) { node(step.node).mark->faults.clear(); }
  void apply(const step::SetAutostart& step) { node(step.node).autostart = cluster().autostart; }
  void apply(const step::UploadPayload& step) { make(step.volume); }
  void apply(const step::UploadBase& /*step*/) { host().lost_backing.clear(); }
  void apply(const step::ReplaceVolume& step) { make(step.volume); }
  void apply(const OneOf<step::ShutDown, step::CutPower> auto& step) { node(step.node).power = Power::off; }

  void apply(const step::Prepare& step) {
    expect_running(step.nodes);
    for (const auto& name : step.nodes) {
      if (setting_in(*node(name).mark, "kernel.args") == "broken") throw Error("its kernel panicked");
    }
  }

  void apply(const step::SetUpKernels& step) {
    expect_running(step.nodes);
    for (const auto& name : step.nodes)
      EXPECT_THAT(differences(*node(name).mark, boot_settings(cluster().node(name))), testing::IsEmpty()) << name;
  }

  void apply(const step::InstallBuilds& step) {
    expect_running(step.nodes);
    for (const auto& name : step.nodes) node(name).mark->note(build_settings(cluster()));
  }

  void apply(const step::TakeDevices& step) {
    expect_running({step.node});
    node(step.node).mark->has_unused_devices = false;
  }

  void apply(const step::AwaitReady& step) {
    expect_running(step.nodes);
    for (const auto& name : step.nodes) node(name).mark->is_kernel_untried = false;
    for (const auto& it : host().domains) EXPECT_TRUE(!step.nodes.empty() || it.power == Power::running) << it.name;
  }
  void apply(const step::LeaveEtcd& step) { inside.etcd.erase(step.guest.name); }
  void apply(const step::RunPlaybook& step) { section(notes::played)[step.work.key] = step.work.signature; }
  void apply(const step::Configure& step) { expect_running(step.nodes); }

  void apply(const step::Finish& /*step*/) { section(notes::cluster).update(finished_notes(cluster())); }

  void apply(const step::FillCache& /*step*/) {
    save(cluster());
    saved->index.journal[notes::cluster].update(finished_notes(cluster().without_logins()));
  }

  void apply(const step::OpenPorts& step) {
    if (step.ports) section(notes::cluster)["ports"] = *step.ports;
    observed.are_ports_closed = false;
  }

  void apply(const step::DefineNetwork& step) {
    const Network& network = cluster().network(step.network);
    if (step.is_new)
      host().networks.push_back(
          {.name = network.libvirt_name, .mark = network_mark(cluster(), network, "default", "id")});
    std::ranges::find(host().networks, network.libvirt_name, &NetworkInfo::name)->active = true;
  }

  void apply(const step::Tidy& step) {
    std::erase_if(host().networks, [&](const NetworkInfo& it) { return step.networks.contains(it.name); });
  }

  void apply(const step::DefineNode& step) {
    if (auto* present = domain(step.node)) present->power = Power::off;
    destroy(root_volume(step.node));
    host().lost_backing.erase(root_volume(step.node));
    Mark& mark = define(cluster().node(step.node));
    mark.is_outside_etcd = step.is_outside_etcd;
    note_what_is_due(cluster().node(step.node), {}, mark);
  }

  void apply(const step::NameDisks& step) {
    node(step.node).mark->note(disk_name_settings(cluster().node(step.node).disks));
  }

  void apply(const step::DeleteDisk& step) {
    if (const auto* user = domain(split(step.volume, '.').front());
        user != nullptr && user->mark->volumes.contains(step.volume)) {
      EXPECT_EQ(user->power, Power::off) << step.volume;
    }
    destroy(step.volume);
  }

  void apply(const step::MakeDisks& step) {
    for (const auto& name : step.nodes) {
      const NodeVolumes volumes(cluster(), cluster().node(name));
      EXPECT_FALSE(inside.contents.contains(volumes.root)) << name;
      make_all({volumes.extra, volumes.shared, volumes.boot_pins});
      for (const auto& volume : {volumes.console, volumes.seed, volumes.root}) make(volume);
    }
  }

  void apply(const step::Refit& step) {
    const Node& node = cluster().node(step.node);
    const auto before = domain(node.domain) != nullptr ? domain(node.domain)->mark : std::nullopt;
    const bool is_live = step.when == step::Refit::When::running;
    EXPECT_TRUE(!before || domain(node.domain)->power == (is_live ? Power::running : Power::off)) << step.node;
    const NodeVolumes volumes(cluster(), node);
    make_all({volumes.extra, volumes.shared, volumes.boot_pins, {volumes.seed}});
    Mark& mark = define(node);
    if (before) keep_what_the_guest_has(cluster(), node, *before, mark);
    note_what_is_due(node, before.value_or(mark), mark);
    mark.has_unused_devices |= is_live;
  }

  void apply(const step::NoteVoters& step) {
    for (const auto& name : step.nodes) node(name).mark->is_outside_etcd = !step.may_vote;
  }

  void apply(const step::Boot& step) {
    for (const auto& name : step.nodes) {
      DomainInfo& it = node(name);
      EXPECT_TRUE(inside.contents.contains(root_volume(it.name))) << name;
      if (it.power != Power::running) it.mark->is_clock_behind = it.power == Power::paused;
      if (it.power == Power::off) late.erase(name);
      it.power = Power::running;
    }
  }

  void apply(const step::Join& step) {
    expect_running(step.nodes);
    if (std::ranges::none_of(inside.etcd, [&](const auto& name) { return inside.members.contains(name); })) {
      ++inside.founding;
      inside.etcd.clear();
    }
    for (const auto& name : step.nodes) {
      effect();
      EXPECT_EQ(inside.members.try_emplace(name, inside.founding).first->second, inside.founding)
          << name << " is of an earlier cluster";
      if (!cluster().node(name).is_control_plane()) continue;
      EXPECT_FALSE(node(name).mark->is_outside_etcd) << name;
      inside.etcd.insert(name);
    }
    section(notes::cluster)["formed"] = true;
  }

  void apply(const step::Upgrade& step) {
    changed_guests[step.node].insert("release");
    node(step.node).mark->note(release_settings(cluster(), cluster().node(step.node)));
  }

  void apply(const step::UpgradeImage& step) {
    changed_guests[step.node].insert("image");
    expect_running({step.node});
    node(step.node).mark->note(image_settings(cluster().node(step.node)));
  }

  void apply(const step::Reconfigure& step) {
    changed_guests[step.node].insert("configuration");
    expect_running({step.node});
  }

  void apply(const step::NoteConfigured& step) {
    node(step.node).mark->note(machine_config_settings(cluster(), cluster().node(step.node)));
  }

  void apply(const step::RemoveNode& step) {
    const std::string& name = step.guest.name;
    EXPECT_FALSE(inside.etcd.contains(name)) << name;
    node(name).power = Power::off;
    for (const auto& volume : node(name).mark->volumes) {
      if (is_volume_of(volume, name)) destroy(volume);
    }
    effect();
    lose_domain(name);
  }

  void apply(const step::ApplyManifest& step) {
    section(notes::objects)[step.work.key] = Strings{"/api/v1/namespaces/made"};
    effect();
    section(notes::applied)[step.work.key] = step.work.signature;
  }

  void apply(const step::RemoveManifest& step) {
    section(notes::applied).erase(step.key);
    effect();
    section(notes::objects).erase(step.key);
  }

  const Plan* plan_ = nullptr;
  int effects_left_ = -1;
  int last_content_ = 0;
};

/// "ACTION SUBJECT" for each change, with a "!" where it destroys data.
inline Strings summary_of(const Plan& plan) {
  Strings lines;
  for (const auto& change : changes_of(plan))
    lines.push_back(change.action + " " + change.subject + (change.destroys_data ? "!" : ""));
  return lines;
}

}  // namespace k8slab
