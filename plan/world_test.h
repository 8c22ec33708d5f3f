#pragma once

#include <algorithm>

#include "bootstrap/membership.h"
#include "bootstrap/notes.h"
#include "plan/changes.h"
#include "plan/disks.h"
#include "plan/marks.h"
#include "plan/noted_settings.h"
#include "tests/support/support.h"
#include "virt/volume_names.h"

namespace k8slab {

/// A model of one hypervisor and of the guests on it. It does to itself what each step does to the real ones, and fails
/// the test where the real ones would break or lose data that no change had announced.
class World {
 public:
  struct Interrupted {};

  Observed observed{.hosts = {{.settings = {"default", "qemu:///system", "default"}, .pool = "default"}}};
  /// What is on each disk: a number that no other disk has had.
  std::map<std::string, int> contents;
  std::set<std::string> etcd;
  /// By the name of each node in Kubernetes, the founding of the cluster that it joined.
  std::map<std::string, int> members;
  int founding = 0;
  /// By node: what has been changed inside it since its first boot.
  std::map<std::string, std::set<std::string>> changed_guests;

  ObservedHost& host() { return observed.hosts.front(); }

  DomainInfo* domain(const std::string& name) {
    const auto found = std::ranges::find(host().domains, name, &DomainInfo::name);
    return found == host().domains.end() ? nullptr : &*found;
  }

  /// Each add-on's and playbook's name stands for its content.
  Plan plan(const std::string& file, const Strings& rebuild = {}) {
    const Cluster cluster = cluster_from(file);
    host().settings = cluster.hosts.front();
    observed.manifests.clear();
    observed.playbooks.clear();
    for (const auto& addon : cluster.addons) observed.manifests.push_back({{addon.key(), addon.name}, addon});
    for (const auto& playbook : cluster.playbooks)
      observed.playbooks.push_back({{playbook.file, playbook.file}, playbook});
    return make_plan(cluster, observed, rebuild);
  }

  /// Throws `Interrupted` in place of the effect that has this number.
  void run(const Plan& plan, int interrupt_at = -1) {
    plan_ = &plan;
    effects_left_ = interrupt_at;
    plan.visit([&](const auto& step) {
      effect();
      apply(step);
    });
  }

  void up(const std::string& file) { run(plan(file)); }

  void lose_volume(const std::string& volume) {
    host().volumes.erase(volume);
    contents.erase(volume);
    if (volume == root_volume(split(volume, '.').front())) members.erase(split(volume, '.').front());
  }

  void lose_domain(const std::string& name) {
    std::erase_if(host().domains, [&](const DomainInfo& it) { return it.name == name; });
  }

 private:
  const Cluster& cluster() const { return plan_->cluster; }
  Json& section(const char* name) { return observed.journal.emplace(name, Json::object()).first.value(); }

  void effect() {
    if (effects_left_-- == 0) throw Interrupted();
  }

  void make(const std::string& volume) {
    effect();
    if (!volume.empty() && host().volumes.insert(volume).second && is_disk(volume)) contents[volume] = ++last_content_;
  }

  void destroy(const std::string& volume) {
    effect();
    const std::string node = split(volume, '.').front();
    const auto announces_it = [&](const Change& change) {
      const bool is_root = volume == root_volume(node);
      return change.destroys_data &&
             ((change.subject == node && (is_root || change.action == "remove")) ||
              change.subject == "volume " + volume || (!is_root && change.subject.starts_with(node + ":")));
    };
    EXPECT_TRUE(!contents.contains(volume) || std::ranges::any_of(changes_of(*plan_), announces_it)) << volume;
    lose_volume(volume);
  }

  Mark& define(const Node& node) {
    effect();
    if (domain(node.domain) == nullptr) host().domains.push_back({node.domain});
    return *(domain(node.domain)->mark = node_mark(cluster(), node, host().platform, "default", "id"));
  }

  void expect_running(const Strings& nodes) {
    for (const auto& name : nodes) EXPECT_EQ(domain(name)->power, Power::running) << name;
  }

  void apply(const auto& /*step_that_leaves_no_trace_here*/) {}

  void apply(const step::ForgetWork& step) {
    if (step.everything) observed.journal = Json::object();
    if (step.settings) section(notes::cluster).erase("settings");
    if (step.node_settings) section(notes::cluster)["node settings"] = "";
    for (const auto& key : step.manifests) section(notes::applied).erase(key);
    for (const auto& key : step.playbooks) section(notes::played).erase(key);
  }

  void apply(const step::Heal& step) { domain(step.node)->mark->facts.erase("faults"); }
  void apply(const step::SetAutostart& step) { domain(step.node)->autostart = cluster().autostart; }
  void apply(const step::UploadPayload& step) { make(step.volume); }
  void apply(const step::UploadBase& /*step*/) { host().lost_backing.clear(); }
  void apply(const step::ReplaceVolume& step) { make(step.volume); }
  void apply(const step::ShutDown& step) { domain(step.node)->power = Power::off; }
  void apply(const step::Prepare& step) { expect_running(step.nodes); }
  void apply(const step::AwaitReady& step) { expect_running(step.nodes); }
  void apply(const step::LeaveEtcd& step) { etcd.erase(step.guest.name); }
  void apply(const step::RunPlaybook& step) { section(notes::played)[step.work.key] = step.work.signature; }
  void apply(const step::Configure& step) { expect_running(step.nodes); }

  void apply(const step::Finish& /*step*/) {
    section(notes::cluster)
        .update({{"settings", live_settings(cluster())}, {"node settings", node_settings_signature(cluster())}});
  }

  void apply(const step::OpenPorts& /*step*/) {
    section(notes::cluster)["ports"] = cluster().ports;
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
    define(cluster().node(step.node)).facts[outside_etcd_fact] = step.is_outside_etcd ? "true" : "";
  }

  void apply(const step::NameDisks& step) {
    domain(step.node)->mark->facts["disks.names"] = disk_names(cluster().node(step.node).disks);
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
      EXPECT_FALSE(contents.contains(volumes.root)) << name;
      for (const auto& volume : volumes.extra) make(volume);
      for (const auto& volume : {volumes.console, volumes.seed, volumes.root}) make(volume);
    }
  }

  void apply(const step::Refit& step) {
    const Node& node = cluster().node(step.node);
    const auto before = domain(node.domain) != nullptr ? domain(node.domain)->mark : std::nullopt;
    EXPECT_TRUE(!before || domain(node.domain)->power == Power::off) << step.node;
    for (const auto& volume : NodeVolumes(cluster(), node).extra) make(volume);
    make(NodeVolumes(cluster(), node).seed);
    Mark& mark = define(node);
    if (before) keep_guests_facts(cluster(), node, *before, mark);
  }

  void apply(const step::NoteVoters& step) {
    for (const auto& name : step.nodes) domain(name)->mark->facts[outside_etcd_fact] = step.may_vote ? "" : "true";
  }

  void apply(const step::Boot& step) {
    for (const auto& name : step.nodes) {
      EXPECT_TRUE(contents.contains(root_volume(name))) << name;
      domain(name)->power = Power::running;
    }
  }

  void apply(const step::Join& step) {
    expect_running(step.nodes);
    if (std::ranges::none_of(etcd, [&](const auto& name) { return members.contains(name); })) {
      ++founding;
      etcd.clear();
    }
    for (const auto& name : step.nodes) {
      effect();
      EXPECT_EQ(members.try_emplace(name, founding).first->second, founding) << name << " is of an earlier cluster";
      if (!cluster().node(name).is_control_plane()) continue;
      EXPECT_EQ(domain(name)->mark->fact(outside_etcd_fact), "") << name;
      etcd.insert(name);
    }
    section(notes::cluster)["formed"] = true;
  }

  void apply(const step::Upgrade& step) {
    changed_guests[step.node].insert("release");
    domain(step.node)->mark->facts["kubernetes.version"] = cluster().kubernetes.version.str();
  }

  void apply(const step::UpgradeImage& step) {
    changed_guests[step.node].insert("image");
    expect_running({step.node});
    domain(step.node)->mark->facts["image"] = cluster().image_name;
  }

  void apply(const step::Reconfigure& step) {
    changed_guests[step.node].insert("configuration");
    expect_running({step.node});
    for (const auto& [name, value] : machine_config_facts(cluster(), cluster().node(step.node)))
      domain(step.node)->mark->facts[name] = value;
  }

  void apply(const step::RemoveNode& step) {
    const std::string& name = step.guest.name;
    EXPECT_FALSE(etcd.contains(name)) << name;
    domain(name)->power = Power::off;
    for (const auto& volume : domain(name)->mark->volumes) {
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
