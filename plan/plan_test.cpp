#include <fmt/format.h>

#include "plan/world_test.h"

namespace k8slab {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The words in angle brackets are places for more keys.
constexpr const char* file_with_places = R"(name: lab
<top>
kubernetes: {version: 1.33.4, vip: 10.17.3.2, <kubernetes>}
networks: [{name: main, cidr: 10.17.3.0/24, <network>}]
nodes:
  - {role: control-plane, <cp>}
  - {role: worker, <worker>}
  <groups>
)";

/// An edit whose key is no place replaces that text.
std::string file_with(const StringMap& edits) {
  std::string text = file_with_places;
  for (const auto& [place, value] : edits)
    text = replace_all(text, contains(text, "<" + place + ">") ? "<" + place + ">" : place, value);
  for (const char* place : {"<top>", "<kubernetes>", "<network>", "<cp>", "<worker>", "<groups>"})
    text = replace_all(text, place, "");
  return text;
}

struct Row {
  StringMap before;
  StringMap after;
  /// The changes, or a part of each reason for the refusal.
  Strings expected;
  std::function<void(World&)> meanwhile = [](World&) {};
  Strings rebuild;
};

World world_before(const Row& row) {
  World world;
  world.up(file_with(row.before));
  row.meanwhile(world);
  return world;
}

auto losing(const Strings& volumes) {
  return [=](World& world) {
    for (const auto& volume : volumes) world.lose_volume(volume);
  };
}

const std::string talos = "distro: talos";
const std::string older_talos = talos + "\ntalos: {version: 1.12.6}";

// The rows of the first table in docs/changes.md.
TEST(Plan, MakesEachChangeThatCanBeMadeInPlace) {
  const std::vector<Row> rows{
      {{}, {}, {}},
      {{}, {{"worker", "count: 3"}}, {"add lab-worker-1", "add lab-worker-2"}},
      {{}, {{"cp", "count: 3"}}, {"add lab-cp-1", "add lab-cp-2"}},
      {{}, {{"groups", "- {role: machine}"}}, {"add lab-machine-0"}},
      {{{"cp", "count: 3"}, {"worker", "count: 2"}},
       {},
       {"remove lab-worker-1!", "remove lab-cp-2!", "remove lab-cp-1!"}},
      {{}, {{"worker", "cpus: 4"}}, {"restart lab-worker-0"}},
      {{}, {{"worker", "memory: 3GiB"}, {"cp", "vm: {graphics: vnc}"}}, {"restart lab-cp-0", "restart lab-worker-0"}},
      {{}, {{"worker", "disk: 30GiB"}}, {"change lab-worker-0"}},
      {{}, {{"worker", "disks: [1GiB]"}}, {"change lab-worker-0"}},
      {{}, {{"worker", "disks: [1GiB, 1GiB, 1GiB, 1GiB]"}}, {"restart lab-worker-0"}},
      {{}, {{"worker", "disks: [1GiB], cpus: 3"}}, {"restart lab-worker-0"}},
      {{{"top", talos}}, {{"top", talos}, {"worker", "disks: [1GiB]"}}, {"restart lab-worker-0"}},
      {{},
       {{"network", "}, {cidr: 10.17.4.0/24, name: b"}},
       {"add network lab-b", "change lab-cp-0", "change lab-worker-0"}},
      {{}, {}, {"change lab-worker-0"}, [](World& it) { it.domain("lab-worker-0")->mark->has_unused_devices = true; }},
      {{}, {{"worker", "kernel: {from: 'https://a.test/linux.deb', modules: [a]}"}}, {"restart lab-worker-0"}},
      {{{"worker", "kernel: {args: [a]}"}}, {}, {"restart lab-worker-0"}},
      {{{"worker", "kernel: {args: [a]}"}},
       {{"worker", "kernel: {args: [a]}"}},
       {"restart lab-worker-0"},
       losing({"lab-worker-0.kernel.qcow2"})},
      {{}, {{"worker", "hugepages: {2Mi: 8}, vm: {numa: 2, iommu: true}"}}, {"restart lab-worker-0"}},
      {{{"top", talos}}, {{"top", talos}, {"worker", "kernel: {modules: [a]}"}}, {"change lab-worker-0"}},
      {{}, {{"worker", "kubernetes: {version: 1.31.1}"}}, {"upgrade lab-worker-0"}},
      {{}, {{"worker", "disks: [{name: a, size: 1GiB, shared: true}]"}}, {"restart lab-worker-0"}},
      {{{"worker", "disks: [1GiB, 2GiB]"}},
       {{"worker", "disks: [1GiB]"}},
       {"remove lab-worker-0: /dev/vdc!", "restart lab-worker-0"}},
      {{{"worker", "disks: [1GiB, 2GiB]"}},
       {{"worker", "disks: [2GiB]"}},
       {"remove lab-worker-0: /dev/vdb!", "restart lab-worker-0"}},
      {{{"worker", "disks: [1GiB]"}}, {{"worker", "disks: [{name: a, size: 1GiB}]"}}, {"change lab-worker-0"}},
      {{}, {{"1.33.4", "1.34.3"}}, {"upgrade lab-cp-0", "upgrade lab-worker-0"}},
      {{},
       {{"worker", "labels: {a: b}, taints: ['a:NoSchedule']"}},
       {"change labels of lab-worker-0", "change taints of lab-worker-0"}},
      {{{"network", "allow: []"}}, {{"network", "allow: [{proto: tcp, ports: 80}]"}}, {"change allow rules of main"}},
      {{}, {{"network", "allow: []"}}, {"restart lab-cp-0", "restart lab-worker-0"}},
      {{}, {{"top", "autostart: true"}}, {"change lab-cp-0", "change lab-worker-0"}},
      {{}, {{"top", "ttl: 1h"}}, {}},
      {{},
       {{"top", "addons: [local-path]\nplaybooks: [{builtin: etcd-backup}]"}},
       {"apply add-on local-path", "run etcd-backup"}},
      {{{"top", "addons: [local-path]"}}, {}, {"remove add-on local-path!"}},
      {{{"top",
         "addons: [{chart: 'https://a.test/b.tgz'}, {manifest: 'https://a.test/c'}, {manifest: 'https://a.test/d'}]"}},
       {{"top", "addons: [{chart: 'https://a.test/b.tgz', namespace: x}, {chart: 'https://a.test/c.tgz'}]"}},
       {"remove add-on c!", "remove chart default/b!", "apply chart x/b", "apply chart default/c", "remove add-on d!"}},
      {{}, {{"top", "mirrors: {docker.io: 'http://mirror.test'}"}}, {"apply node settings"}},
      {{}, {{"top", "runtime: {patches: a = 1}"}}, {"apply node settings"}},
      {{}, {{"kubernetes", "from: 'https://a.test/kubelet'"}}, {"apply own builds"}},
      {{{"top", "runtime: {from: 'https://a.test/runc'}"}}, {}, {"apply own builds"}},
      {{{"top", "runtime: {from: 'https://a.test/runc'}"}},
       {{"top", "runtime: {from: 'https://a.test/runc'}"}, {"1.33.4", "1.34.0-rc.1"}},
       {"upgrade lab-cp-0", "upgrade lab-worker-0", "apply own builds"}},
      {{}, {{"top", "mirrors: {'https://dl.k8s.io': 'http://mirror.test'}"}}, {}},
      {{{"top", "proxy: 'http://proxy.test'"}}, {}, {"apply node settings"}},
      {{{"top", "logins: [{registry: a.test, username: me, password: old}]"}},
       {{"top", "logins: [{registry: a.test, username: me, password: new}]"}},
       {"apply node settings"}},
      {{}, {{"top", "registry: true"}}, {"open ports", "apply node settings", "apply add-on k8slab-registry"}},
      {{}, {{"top", "ports: [api]"}}, {"open ports"}},
      {{{"top", "ports: [api]"}}, {}, {"remove ports"}},
      {{{"top", "ports: [api]"}}, {{"top", "ports: [api]"}}, {}},
      {{{"top", "ports: [api]"}},
       {{"top", "ports: [api]"}},
       {"open ports"},
       [](World& it) { it.observed.are_ports_closed = true; }},
      {{}, {{"worker", "mounts: [{source: /, path: /host}]"}}, {"restart lab-worker-0"}},
      {{{"worker", "disks: [1GiB]"}},
       {{"worker", "disks: [{size: 1GiB, bus: scsi, serial: one}]"}},
       {"restart lab-worker-0"}},
      {{{"worker", "disks: [1GiB, {size: 2GiB, bus: scsi}]"}},
       {{"worker", "disks: [1GiB]"}},
       {"remove lab-worker-0: /dev/sda!", "restart lab-worker-0"}},
      {{{"top", talos}}, {{"top", talos + "\ntalos: {schematic: " + std::string(64, 'a') + "}"}}, {}},
      {{{"top", talos}}, {{"top", talos}, {"worker", "talos: {patches: [{debug: true}]}"}}, {"change lab-worker-0"}},
      {{{"top", talos}},
       {{"top", talos + "\nproxy: 'http://proxy.test'"}},
       {"change lab-cp-0", "restart lab-worker-0"},
       [](World& it) { it.observed.reboots["lab-worker-0"] = true; }},
      {{{"top", talos}},
       {{"top", talos}, {"worker", "cpus: 4, talos: {patches: [{debug: true}]}"}},
       {"change lab-worker-0", "restart lab-worker-0"},
       [](World& it) { it.observed.reboots["lab-worker-0"] = true; }},
      {{{"top", talos}},
       {{"top", talos + "\nmirrors: {docker.io: 'http://mirror.test'}"}},
       {"change lab-cp-0", "change lab-worker-0"}},
      {{{"top", talos}},
       {{"top", talos}, {"worker", "labels: {a: b}"}},
       {"change lab-worker-0", "change labels of lab-worker-0"}},
      {{{"top", talos}},
       {{"top", talos + "\naddons: [local-path]"}},
       {"change lab-cp-0", "change lab-worker-0", "apply add-on local-path"}},
      {{{"top", talos}, {"worker", "count: 0"}}, {{"top", talos}}, {"add lab-worker-0", "change lab-cp-0"}},
      {{{"top", talos}}, {{"top", talos}, {"1.33.4", "1.34.3"}}, {"upgrade lab-cp-0", "upgrade lab-worker-0"}},
      {{{"top", older_talos}},
       {{"top", talos + "\ntalos: {version: 1.13.9}"}},
       {"upgrade lab-cp-0", "upgrade lab-worker-0", "change lab-cp-0", "change lab-worker-0"}},
      {.expected = {"rebuild lab-worker-0!"}, .rebuild = {"Worker-0"}},
      {{}, {}, {"heal lab-worker-0"}, [](World& it) { it.domain("lab-worker-0")->mark->faults = {"unplug"}; }},
      {{}, {}, {"heal lab-worker-0"}, [](World& it) { it.domain("lab-worker-0")->mark->is_clock_behind = true; }},
      {{}, {}, {"start lab-worker-0"}, [](World& it) { it.domain("lab-worker-0")->power = Power::off; }},
      {{{"cp", "interfaces: [main]"}, {"worker", "interfaces: [main]"}, {"network", "}, {cidr: 10.17.4.0/24, name: b"}},
       {},
       {"remove network lab-b"}},
      {{}, {}, {"start network lab-main"}, [](World& it) { it.host().networks.front().active = false; }},
      {{}, {}, {"rebuild lab-worker-0"}, [](World& it) { it.lose_domain("lab-worker-0"); }},
      {{},
       {{"worker", "count: 0"}},
       {"remove volume lab-worker-0.qcow2!", "change taints of lab-cp-0"},
       [](World& it) { it.lose_domain("lab-worker-0"); }},
      {{}, {}, {"rebuild lab-worker-0"}, losing({"lab-worker-0.qcow2"})},
      {{}, {}, {"rebuild lab-cp-0", "rebuild lab-worker-0!"}, losing({"lab-cp-0.qcow2"})},
      {{},
       {},
       {"add volume lab.payload.iso", "add volume lab-cp-0.seed.iso"},
       losing({"lab.payload.iso", "lab-cp-0.seed.iso"})},
      {{},
       {},
       {"add volume k8slab-base.0.raw"},
       [](World& it) { it.host().lost_backing["lab-cp-0.qcow2"] = "k8slab-base.0.raw"; }},
      {{},
       {},
       {"rebuild lab-worker-0!"},
       [](World& it) { it.host().lost_backing["lab-worker-0.qcow2"] = "k8slab-baked.0.qcow2"; }},
      {.after = {{"worker", "cloudInit: {packages: [git]}"}},
       .expected = {"rebuild lab-worker-0!"},
       .rebuild = {"worker-0"}},
      {{},
       {{"top", "libvirt: {accel: tcg}"}},
       {"restart lab-cp-0", "restart lab-worker-0"},
       [](World& it) { it.host().platform.kvm = false; }},
  };
  for (const auto& row : rows) {
    const std::string file = file_with(row.after);
    SCOPED_TRACE(file);
    World world = world_before(row);
    const Plan plan = world.plan(file, row.rebuild);
    EXPECT_EQ(summary_of(plan), row.expected);
    world.run(plan);
    EXPECT_THAT(summary_of(world.plan(file)), IsEmpty());
  }
}

TEST(Plan, NothingWaitsForANodeWhoseNewKernelNeverCameUp) {
  World world;
  world.up(file_with({}));
  const auto contents = world.inside.contents;
  EXPECT_THROW(world.up(file_with({{"cp", "kernel: {args: [broken]}"}})), Error);
  world.up(file_with({}));
  EXPECT_EQ(world.inside.contents, contents);
  EXPECT_THAT(summary_of(world.plan(file_with({}))), IsEmpty());
}

// The rows of the second.
TEST(Plan, RefusesEachOtherChangeWithItsReason) {
  const TemporaryFolder folder;
  write_file(folder.path() / "motd", "hello");
  const std::string key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOnlyATestKeyOnlyATestKeyOnlyATestKeyOnlyATe";
  const std::string first_boot = "applies at first boot only; `k8slab up --rebuild lab-worker-0`";
  const std::string fixed = "fixed when the cluster is made";
  const std::vector<Row> rows{
      {{}, {{"top", "image: debian-13"}}, {"image ubuntu-24.04 -> debian-13", first_boot}},
      {{}, {{"worker", "cloudInit: {packages: [git]}"}}, {"cloudInit changed", first_boot}},
      {{},
       {{"worker", fmt::format("files: [{{source: {}/motd, path: /etc/motd}}]", folder.path().string())}},
       {"files changed", first_boot}},
      {{}, {{"top", "ssh: {authorizedKeys: ['" + key + "']}"}}, {"ssh.authorizedKeys changed", first_boot}},
      {{}, {{"worker", "image: debian-12, vm: {tpm: true}"}}, {"-> debian-12", "vm.tpm none -> true", first_boot}},
      {{{"worker", "disks: [1GiB]"}},
       {{"worker", "disks: [{size: 1GiB, sectorSize: 4096}]"}},
       {"keeps its sectorSize"}},
      {{{"worker", "disks: [{name: a, size: 1GiB, shared: true}]"}},
       {{"worker", "disks: [{name: a, size: 2GiB, shared: true}]"}},
       {"a shared disk keeps its size"}},
      {{}, {{"worker", "vm: {firmware: uefi}"}}, {"vm.firmware bios -> uefi", first_boot}},
      {{{"groups", "- {role: machine}"}}, {{"groups", "- {role: machine, kubectl: true}"}}, {"kubectl none -> true"}},
      {{{"top", talos}},
       {{"top", talos + "\ntalos: {patches: [{debug: true}], timeServers: [a.test]}"}},
       {"talos.patches changed", "talos.timeServers none -> a.test", first_boot},
       [](World& it) { it.observed.journal = Json::object(); }},
      {{{"groups", "- {role: worker, name: lab-x}"}},
       {{"groups", "- {role: machine, name: lab-x}"}},
       {"role worker -> machine: a node keeps its role"}},
      {{}, {{"worker", "interfaces: [{address: 10.17.3.99}]"}}, {"a node keeps its role and interfaces"}},
      {{},
       {},
       {"lab-worker-0: it is on the host other, and cannot move"},
       [](World& it) {
         const DomainInfo moved = *it.domain("lab-worker-0");
         it.lose_domain("lab-worker-0");
         it.observed.hosts.push_back({.settings = {"other"}, .domains = {moved}, .networks = it.host().networks});
       }},
      {{}, {{"top", talos}}, {"distro kubeadm -> talos", fixed}},
      {{},
       {{"top", "disposable: true\ntuning: light\nssh: {user: me}"}},
       {"disposable none", "tuning none", "ssh.user k8slab -> me", fixed}},
      {{}, {}, {"libvirt.pool default -> other", fixed}, [](World& it) { it.host().pool = "other"; }},
      {{}, {{"network", "mtu: 1400"}}, {"mtu none -> 1400: a network is fixed"}},
      {{},
       {{"kubernetes", "podSubnet: 10.200.0.0/16, serviceSubnet: 10.201.0.0/16, cni: flannel"}},
       {"podSubnet", "serviceSubnet", "cni bridge -> flannel", fixed}},
      {{},
       {{"10.17.3.2,", "10.17.3.3,"},
        {"kubernetes", "vipHolder: keepalived, patches: [{kind: KubeletConfiguration, maxPods: 9}]"}},
       {"vip 10.17.3.2 -> 10.17.3.3", "vipHolder kube-vip -> keepalived", "patches changed"}},
      {{{"vip: 10.17.3.2,", ""}}, {{"vip: 10.17.3.2,", ""}, {"cp", "count: 3"}}, {"made without a VIP"}},
      {{}, {{"worker", "disk: 10GiB"}}, {"/dev/vda: 20 GiB -> 10 GiB: a disk cannot shrink"}},
      {{{"worker", "disks: [2GiB]"}},
       {{"worker", "disks: [1GiB]"}},
       {"/dev/vdb: 2 GiB -> 1 GiB: a disk cannot shrink"}},
      {{{"worker", "disks: [1GiB, 1GiB]"}},
       {{"worker", "disks: [1GiB]"}},
       {"not clear which of them is to go", "`name`"}},
      {{{"top", talos}, {"worker", "disks: [1GiB, {size: 2GiB, mount: /var/mnt/a}]"}},
       {{"top", talos}, {"worker", "disks: [{size: 2GiB, mount: /var/mnt/a}]"}},
       {"by its place in the list"}},
      {{{"worker", "disks: [{size: 1GiB, mount: /a}]"}},
       {{"worker", "disks: [{size: 1GiB, mount: /a, filesystem: xfs}]"}},
       {"ext4 -> xfs: a disk keeps its file system"}},
      {{},
       {{"kubernetes", "featureGates: {A: true}, runtimeConfig: {api/alpha: true}"}},
       {"A=true", "api/alpha=true", fixed}},
      {{{"top", talos}},
       {{"top", talos + "\nproxy: 'http://me:secret@proxy.test'"}},
       {"proxy none -> http://proxy.test: this applies at first boot"},
       [](World& it) { it.observed.journal = Json::object(); }},
      {{},
       {{"1.33.4", "1.34.3"}},
       {"lab-worker-0: its domain is gone", "before you raise the version"},
       [](World& it) { it.lose_domain("lab-worker-0"); }},
      {{}, {{"1.33.4", "1.33.3"}}, {"cannot be downgraded"}},
      {{}, {{"1.33.4", "1.35.0"}}, {"one minor at a time, to 1.34 first"}},
      {{{"cp", "count: 3"}},
       {{"cp", "count: 3"}},
       {"1 of 3 control planes keep their disks"},
       losing({"lab-cp-1.qcow2", "lab-cp-2.qcow2"})},
      {{}, {{"cp", "name: other"}}, {"none of the present control planes would remain"}},
      {{},
       {},
       {"was made with KVM, which no longer works", "accel: tcg"},
       [](World& it) { it.host().platform.kvm = false; }},
      {{{"top", talos}}, {{"top", talos + "\ntalos: {version: 1.11.5}"}}, {"Talos cannot be downgraded"}},
      {{{"top", older_talos}}, {{"top", talos + "\ntalos: {version: 1.14.0}"}}, {"one minor at a time, to 1.13 first"}},
      {{{"top", talos}}, {{"top", talos + "\nimage: https://a.test/talos.raw"}}, {"image talos-v", first_boot}},
      {.expected = {"--rebuild: there is no node wroker-0"}, .rebuild = {"wroker-0"}},
  };
  for (const auto& row : rows) {
    const std::string file = file_with(row.after);
    SCOPED_TRACE(file);
    World world = world_before(row);
    const std::string error = error_of([&] { world.plan(file, row.rebuild); });
    for (const auto& reason : row.expected) EXPECT_THAT(error, HasSubstr(reason));
  }
}

TEST(Plan, GrowthToThreeControlPlanesCarriesOnWhereverItIsInterrupted) {
  const std::string grown = file_with({{"cp", "count: 3"}});
  for (int moment = 0;; ++moment) {
    World world = world_before({});
    try {
      world.run(world.plan(grown), moment);
      return;
    } catch (const World::Interrupted&) {
      EXPECT_THAT(losses_in(world.plan(grown)), IsEmpty());
      world.up(grown);
      EXPECT_THAT(world.inside.etcd, ElementsAre("lab-cp-0", "lab-cp-1", "lab-cp-2"));
    }
  }
}

TEST(Plan, TalosNodesMissNoChangeWhereverItIsInterrupted) {
  const std::string changed = file_with({{"top", talos + "\ntalos: {version: 1.13.9, timeServers: [a.test]}"},
                                         {"worker", "cpus: 4"},
                                         {"1.33.4", "1.34.3"}});
  // New hardware is recorded first for a node that is off, and must not count for the rest.
  World before = world_before({{{"top", older_talos}}});
  before.domain("lab-worker-0")->power = Power::off;
  for (int moment = 0;; ++moment) {
    World world = before;
    try {
      world.run(world.plan(changed), moment);
      return;
    } catch (const World::Interrupted&) {
      world.up(changed);
      EXPECT_THAT(world.changed_guests["lab-worker-0"], ElementsAre("configuration", "image", "release")) << moment;
      EXPECT_THAT(summary_of(world.plan(changed)), IsEmpty());
    }
  }
}

TEST(Plan, NodesThatExistAreUpgradedBeforeANewOneJoinsAndOneIsDrainedOnlyIfAnotherCanTakeItsPods) {
  World world = world_before({{{"worker", "count: 2"}}});
  const Plan plan = world.plan(file_with({{"1.33.4", "1.34.3"}, {"cp", "cpus: 4"}, {"worker", "count: 3, cpus: 4"}}));
  Strings order;
  plan.visit([&]<typename Kind>(const Kind& it) {
    if constexpr (std::is_same_v<Kind, step::Join>) order.push_back(fmt::format("join {}", it.nodes.size()));
    if constexpr (std::is_same_v<Kind, step::Upgrade>)
      order.push_back((it.turn.is_first ? "lead " : "upgrade ") + it.node);
    if constexpr (std::is_same_v<Kind, step::Drain>) order.push_back("drain " + it.node);
    if constexpr (std::is_same_v<Kind, step::Undrain>) order.push_back("await " + it.node);
  });
  EXPECT_THAT(order, ElementsAre("join 3", "lead lab-cp-0", "upgrade lab-worker-0", "upgrade lab-worker-1",
                                 "await lab-cp-0", "drain lab-worker-0", "await lab-worker-0", "drain lab-worker-1",
                                 "await lab-worker-1", "join 4"));
}

TEST(Plan, TalosNodeHasTheReleaseBeforeAnyConfigurationNamesItAndTheLastOldControlPlaneEndsTheUpgrade) {
  World world = world_before({{{"top", talos}, {"worker", "count: 0"}}});
  const Plan plan = world.plan(file_with({{"top", talos + "\ntalos: {timeServers: [a.test]}"},
                                          {"1.33.4", "1.34.3"},
                                          {"cp", "count: 3"},
                                          {"worker", "count: 0"}}));
  Strings order;
  plan.visit([&]<typename Kind>(const Kind& it) {
    if constexpr (std::is_same_v<Kind, step::SendRelease>) order.emplace_back("send");
    if constexpr (std::is_same_v<Kind, step::Reconfigure>) order.emplace_back("configure");
    if constexpr (std::is_same_v<Kind, step::Upgrade>) order.emplace_back(it.turn.is_last ? "last" : "not last");
  });
  EXPECT_THAT(order, ElementsAre("send", "configure", "last"));
}

TEST(Plan, SettledClusterNeedsNoLogin) {
  EXPECT_THAT(world_before({}).plan(file_with({{"worker", "labels: {a: b}"}})).all<step::Prepare>(), IsEmpty());
}

TEST(Plan, TalosNodeIsRestartedOnlyIfItAsks) {
  World world = world_before({{{"top", talos}}});
  const Plan plan = world.plan(file_with({{"top", talos}, {"worker", "talos: {patches: [{debug: true}]}"}}));
  Strings conditional;
  for (const auto& step : plan.rollout) {
    if (step.is<step::ShutDown>()) conditional.push_back(step.if_asked_by);
  }
  EXPECT_THAT(conditional, ElementsAre("lab-worker-0"));
}

TEST(Plan, AddOnsAreWaitedForOnlyOnceTheyHaveBeenApplied) {
  const auto waits = [](const StringMap& edits) {
    std::vector<Extent> extents;
    for (const auto& it : world_before({}).plan(file_with(edits)).all<step::AwaitReady>()) extents.push_back(it.extent);
    return extents;
  };
  EXPECT_THAT(waits({}), ElementsAre(Extent::everything));
  EXPECT_THAT(waits({{"top", "addons: [local-path]"}}), ElementsAre(Extent::system, Extent::everything));
}

const OwnSnapshot own{"clean"};
const CloneOf clone_of_lab{"lab", "clean"};

World saved_world(const StringMap& edits = {}) {
  World world = world_before({edits});
  world.save(file_with(edits));
  return world;
}

/// An empty hypervisor that has the snapshot.
World world_of_a_clone(const StringMap& edits = {}) {
  World world("try");
  world.saved = saved_world(edits).saved;
  return world;
}

Plan clone_plan(const StringMap& edits, const Strings& rebuild = {}) {
  return world_of_a_clone().plan(file_with(edits), rebuild, clone_of_lab);
}

TEST(RestorePlan, ComparesTheFileWithTheSnapshotAndAsksAboutNodesThatItLacks) {
  World world = saved_world();
  const std::string grown = file_with({{"worker", "count: 2, cpus: 4"}});
  world.up(grown);
  EXPECT_THAT(summary_of(world.plan("", {}, own)), ElementsAre("remove lab-worker-1!", "restore snapshot clean"));
  EXPECT_THAT(summary_of(world.plan(grown, {}, own)), ElementsAre("remove lab-worker-1!", "restore snapshot clean",
                                                                  "add lab-worker-1", "restart lab-worker-0"));
}

TEST(RestorePlan, NeedsMemoryOnlyForWhatDoesNotRun) {
  World world = saved_world({{"cp", "memory: 3GiB"}, {"worker", "memory: 1GiB"}});
  EXPECT_THAT(world.plan("", {}, own).memory, IsEmpty());
  world.domain("lab-cp-0")->power = Power::off;
  EXPECT_EQ(world.plan("", {}, own).memory.at("default"), 3 * GiB);
  EXPECT_EQ(world.plan("").memory.at("default"), 3 * GiB);
}

TEST(RestorePlan, KnowsBeforehandThatMemoryFromAnotherCpuCannotBeResumed) {
  World world = saved_world();
  for (auto& [domain, machine] : world.saved->index.machines) machine.cpu_signature = "another";
  EXPECT_THAT(summary_of(world.plan("", {}, own)),
              ElementsAre("restore snapshot clean", "restart lab-cp-0", "restart lab-worker-0"));
  world.host().offer.platform.kvm = false;
  EXPECT_THAT(error_of([&] { world.plan("", {}, own); }), HasSubstr("needs KVM"));
}

TEST(ClonePlan, ChangesWhatLiesInsideTheGuestsAndTouchesNoVolume) {
  EXPECT_THAT(summary_of(clone_plan({})), ElementsAre("clone snapshot lab/clean"));
  EXPECT_THAT(clone_plan({}).all<step::Prepare>(), IsEmpty());
  const Plan plan = clone_plan({{"top", "addons: [local-path]"}, {"worker", "labels: {a: b}"}});
  EXPECT_THAT(summary_of(plan),
              ElementsAre("clone snapshot lab/clean", "change labels of lab-worker-0", "apply add-on local-path"));
  EXPECT_THAT(plan.volumes, IsEmpty());
  EXPECT_THAT(plan.all<step::Tidy>(), IsEmpty());
}

TEST(ClonePlan, RefusesAPortThatItsFilterWouldDrop) {
  const std::string allow = "allow: [{proto: tcp, ports: 30080}]";
  const auto outcome = [&](const std::string& port) {
    World world = world_of_a_clone({{"network", allow}});
    return error_of(
        [&] { world.plan(file_with({{"network", allow}, {"top", "ports: ['" + port + "']"}}), {}, clone_of_lab); });
  };
  EXPECT_EQ(outcome("8080:30080"), "no error");
  EXPECT_THAT(outcome("8080:30081"), HasSubstr("drop the new port 30081"));
}

TEST(ClonePlan, AsksOnlyAboutWhatNoSnapshotKeeps) {
  World world = world_of_a_clone({{"top", "addons: [local-path]"}});
  const std::string without = file_with({});
  EXPECT_THAT(losses_in(world.plan(without, {}, clone_of_lab)), IsEmpty());
  world.run(world.plan("", {}, clone_of_lab));
  EXPECT_THAT(losses_in(world.plan("", {}, clone_of_lab)), IsEmpty());
  EXPECT_THAT(losses_in(world.plan(without)), ElementsAre("remove add-on local-path: every object that it made"));
  world.observed.own_snapshots = {"later"};
  EXPECT_THAT(losses_in(world.plan("", {}, CloneOf{"other", "clean"})),
              ElementsAre("remove try: it is a clone of lab/clean", "remove the snapshot try/later"));
}

TEST(ClonePlan, RefusesEachChangeOfAMachineOrANetworkByName) {
  const std::vector<Row> rows{{{}, {{"worker", "count: 2"}}, {"add lab-worker-1"}},
                              {{}, {{"worker", "count: 0"}}, {"remove lab-worker-0"}},
                              {{}, {{"cp", "cpus: 4"}}, {"restart lab-cp-0: cpus 2 -> 4"}},
                              {{}, {{"1.33.4", "1.34.3"}}, {"upgrade lab-cp-0"}},
                              {{}, {{"network", "allow: [{proto: icmp}]"}}, {"change allow rules of main"}},
                              {{}, {{"network", "mtu: 1400"}}, {"a network is fixed"}},
                              {.expected = {"rebuild lab-worker-0"}, .rebuild = {"worker-0"}}};
  for (const auto& row : rows) {
    try {
      clone_plan(row.after, row.rebuild);
      ADD_FAILURE() << row.expected.front();
    } catch (const Error& error) {
      EXPECT_THAT(error.message, testing::HasSubstr(row.expected.front()));
      EXPECT_THAT(error.hint, testing::HasSubstr("save a new snapshot"));
    }
  }
}

TEST(Disks, AreKnownByNameThenByMountThenByPlace) {
  const auto slots = [](const std::string& before, const std::string& after) {
    const auto disks = [](const std::string& list) {
      return cluster_from(file_with({{"cp", "disks: [" + list + "]"}})).nodes[0].disks;
    };
    const auto matched = match_disks(disks(before), disks(after));
    std::string text = matched ? "" : "ambiguous";
    for (const auto& disk : matched.value_or(Disks())) text += std::to_string(disk.slot);
    return text;
  };
  const std::string a = "{name: a, size: 1GiB}";
  const std::string b = "{name: b, size: 1GiB}";
  EXPECT_EQ(slots(a + "," + b, b), "1");
  EXPECT_EQ(slots(a + "," + b, b + "," + a), "10");
  EXPECT_EQ(slots(a, b), "1");
  EXPECT_EQ(slots("1GiB, 1GiB", a + "," + b), "01");
  EXPECT_EQ(slots("1GiB", a + ", 1GiB"), "10");
  EXPECT_EQ(slots("{size: 1GiB, mount: /a}, {size: 1GiB, mount: /b}", "{size: 1GiB, mount: /b}"), "1");
  EXPECT_EQ(slots("{size: 1GiB, mount: /a}", "{size: 1GiB, mount: /b}"), "0");
  EXPECT_EQ(slots("1GiB, 2GiB, 3GiB", "1GiB, 3GiB"), "02");
  EXPECT_EQ(slots("5GiB, 1GiB", "2GiB"), "1");
  EXPECT_EQ(slots("1GiB, 1GiB", ""), "");
  EXPECT_EQ(slots("1GiB, 1GiB", "1GiB"), "ambiguous");
  EXPECT_EQ(slots("1GiB, 1GiB", "2GiB"), "ambiguous");
}

}  // namespace

}  // namespace k8slab
