#include "up/cache_key.h"

#include <random>
#include <regex>

#include "addons/addon.h"
#include "core/yaml.h"
#include "kube/pki.h"
#include "plan/cache_point.h"
#include "tests/support/support.h"
#include "up/render.h"

namespace k8slab {
namespace {

/// Each is two files, which differ at <ONE|OTHER>.
const Strings& edits() {
  const auto node = [](const std::string& keys) { return "nodes: [{role: control-plane, " + keys + "}]"; };
  const auto network = [](const std::string& keys) { return "networks: [{cidr: 10.1.0.0/24, " + keys + "}]"; };
  const auto talos = [](const std::string& keys) { return "distro: talos\ntalos: {" + keys + "}"; };
  const auto chart = [](const std::string& keys) { return "addons: [{chart: https://a.test/a-1.tgz, " + keys + "}]"; };
  const std::string digest(63, 'a');
  static const Strings all{
      "distro: <kubeadm|talos\ntalos: {version: 1.13.1}>",
      "image: <debian-13|ubuntu-24.04>",
      "image: {url: <http://a.test/a|http://a.test/b>}",
      "image: {url: http://a.test/a, sha256: <" + digest + "a|" + digest + "b>}",
      "autostart: <true|false>",
      "disposable: <true|false>",
      "tuning: <light|standard>",
      "ttl: <1h|2h>",
      "libvirt: {pool: <a|b>}",
      "mirrors: <{docker.io: 'http://a.test'}|{}>",
      "registry: <true|false>",
      "registry: {port: <5002|5003>}",
      "ports: <[30080]|[]>",
      "ports: [{port: 30080, local: <80|81>}]",
      "ports: [{port: 30080, node: <cp-0|worker-0>}]",
      "logins: <[{registry: a.test, username: a, password: b}]|[]>",
      "logins: [{registry: a.test, username: <a|b>, password: b}]",
      "logins: [{registry: a.test, username: a, password: <a|b>}]",
      "caCertificates: <[ca.crt]|[]>",
      "proxy: <http://a.test|http://b.test>",
      "proxy: {url: http://a.test, except: <a|b>}",
      "kubernetes: {version: <1.34.1|1.34.2>}",
      "kubernetes: {version: 1.34.1, from: <a.yaml|b.yaml>}",
      "runtime: <containerd|cri-o>",
      "runtime: {from: <a.yaml|b.yaml>}",
      "runtime: {patches: <a = 1|a = 2>}",
      "kubernetes: {podSubnet: <10.1.0.0/16|10.2.0.0/16>}",
      "kubernetes: {serviceSubnet: <10.1.0.0/16|10.2.0.0/16>}",
      "kubernetes: {cni: <bridge|flannel>}",
      "kubernetes: {cni: {name: flannel, values: {args: <[a]|[b]>}}}",
      "kubernetes: {cni: {manifest: <a.yaml|b.yaml>}}",
      network("name: a") + "\nkubernetes: {vip: <10.1.0.2|10.1.0.3>}",
      network("name: a") + "\nkubernetes: {vip: 10.1.0.2, vipHolder: <keepalived|kube-vip>}",
      "kubernetes: {featureGates: <{A: true}|{}>}",
      "kubernetes: {runtimeConfig: <{api/alpha: true}|{}>}",
      "kubernetes: {patches: <[{kind: KubeletConfiguration, maxPods: 9}]|[]>}",
      talos("version: <1.13.1|1.13.2>"),
      talos("version: 1.13.1, schematic: <" + digest + "a|" + digest + "b>"),
      talos("version: 1.13.1, extensions: <[siderolabs/a]|[]>"),
      talos("version: 1.13.1, kernelArgs: <[a]|[]>"),
      talos("version: 1.13.1, patches: <[{machine: {sysctls: {a: b}}}]|[]>"),
      talos("version: 1.13.1, timeServers: <a|b>"),
      talos("version: 1.13.1") + "\naddons: [{manifest: a.yaml}<, local-path|>]",
      network("name: <a|b>"),
      network("mode: <nat|route>"),
      network("bridge: <a|b>"),
      "networks: [{cidr: <10.1.0.0/24|10.2.0.0/24>}]",
      network("domain: <a|b>"),
      network("dns: <10.9.0.1|10.9.0.2>"),
      network("mtu: <1400|1500>"),
      network("dhcp: {start: <10.1.0.200|10.1.0.201>, end: 10.1.0.210}"),
      network("dhcp: {start: 10.1.0.200, end: <10.1.0.210|10.1.0.211>}"),
      network("allow: <[{proto: icmp}]|[]>"),
      network("allow: [{proto: <tcp|udp>, ports: 80}]"),
      network("allow: [{proto: tcp, ports: 80, from: <10.8.0.0/24|10.9.0.0/24>}]"),
      "nodes: <[{role: control-plane}]|[{role: control-plane}, {role: worker}]>",
      "nodes: [{role: control-plane}, {role: <worker|machine>}]",
      node("count: <1|3>"),
      node("cpus: <2|3>"),
      node("memory: <2GiB|3GiB>"),
      node("disk: <20GiB|21GiB>"),
      node("disks: <[1GiB]|[]>"),
      node("disks: [{size: <1GiB|2GiB>}]"),
      node("disks: [{size: 1GiB, name: <a|b>}]"),
      node("disks: [{size: 1GiB, bus: <virtio|scsi>}]"),
      node("disks: [{size: 1GiB, serial: <a|b>}]"),
      node("disks: [{size: 1GiB, mount: </a|/b>}]"),
      node("disks: [{size: 1GiB, mount: /a, filesystem: <ext4|xfs>}]"),
      "networks: [{name: a}, {name: b}]\n" + node("interfaces: <[a]|[a, b]>"),
      "networks: [{name: a}, {name: b}, {name: c}]\n" + node("interfaces: [a, {network: <b|c>}]"),
      network("name: a") + "\n" + node("interfaces: [{address: <10.1.0.7|10.1.0.8>}]"),
      node("interfaces: [{mac: <'52:54:00:00:00:01'|'52:54:00:00:00:02'>}]"),
      node("labels: <{a: b}|{}>"),
      node("taints: <[a:NoSchedule]|[]>"),
      node("taints: [{key: <a|b>, effect: NoSchedule}]"),
      node("taints: [{key: a, value: <a|b>, effect: NoSchedule}]"),
      node("taints: [{key: a, effect: <NoSchedule|NoExecute>}]"),
      node("vm: {machine: <q35|pc>}"),
      node("vm: {cpuMode: <host-model|host-passthrough>}"),
      node("vm: {firmware: <bios|uefi>}"),
      node("vm: {graphics: <vnc|spice>}"),
      node("vm: {graphics: {type: <vnc|spice>}}"),
      node("vm: {graphics: {type: vnc, listen: <127.0.0.1|127.0.0.2>}}"),
      node("vm: {boot: <[hd]|[network, hd]>}"),
      node("cpus: {sockets: <2|3>}"),
      node("cpus: {cores: <2|3>}"),
      node("cpus: {threads: <2|3>}"),
      node("image: <debian-12|debian-13>"),
      node("kernel: <{}|{args: [a]}>"),
      node("kernel: {from: <a.yaml|b.yaml>}"),
      node("kernel: {args: <a|b>}"),
      node("kernel: {modules: <a|b>}"),
      node("kernel: {sysctls: <{a.b: 1}|{a.b: 2}>}"),
      node("hugepages: <{2Mi: 1}|{2Mi: 2}>"),
      node("vm: {numa: <1|2>}"),
      node("vm: {iommu: <true|false>}"),
      node("vm: {tpm: <true|false>}"),
      node("vm: {secureBoot: <true|false>}"),
      node("vm: {xml: <a.xml|b.xml>}"),
      node("vm: {numa: 2}, interfaces: [{numa: <0|1>}]"),
      node("interfaces: [{model: <virtio|e1000e>}]"),
      node("disks: [{size: 1GiB, sectorSize: <512|4096>}]"),
      "nodes: [{role: control-plane}, {role: worker, kubernetes: {version: <1.33.1|1.33.2>}}]",
      node("cloudInit: <{packages: [a]}|{}>"),
      node("files: <[{source: a.yaml, path: /a}]|[]>"),
      node("files: [{source: <a.yaml|b.yaml>, path: /a}]"),
      node("files: [{source: a.yaml, path: </a|/b>}]"),
      node("files: [{source: a.yaml, path: /a, mode: <'0600'|'0644'>}]"),
      node("files: [{source: a.yaml, path: /a, owner: <a|b>}]"),
      "nodes: [{role: control-plane}, {role: machine, kubectl: <true|false>}]",
      "ssh: {user: <a|b>}",
      "ssh: {authorizedKeys: <[ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA]|[]>}",
      "cloudInit: {runcmd: [<a|b>]}",
      "vars: <{v: a}|{v: b}>\ncloudInit: {runcmd: ['${v}']}",
      "addons: <[local-path]|[]>",
      network("name: a") + "\naddons: [{name: metallb, addresses: <10.1.0.240/30|10.1.0.244/30>}]",
      "addons: [{manifest: <a.yaml|b.yaml>}]",
      "addons: [{kustomization: <one|two>}]",
      "addons: [{chart: <https://a.test/a-1.tgz|https://a.test/a-2.tgz>}]",
      "addons: [{chart: a, version: 1.0.0, repository: <https://a.test|https://b.test>}]",
      chart("namespace: <a|b>"),
      chart("values: <{a: 1}|{a: 2}>"),
      chart("wait: <true|false>"),
      chart("images: <[a]|[b]>"),
      "playbooks: <[{builtin: etcd-backup}]|[]>",
      "playbooks: [{builtin: <etcd-backup|nfs-server>}]",
      "playbooks: [{file: <a.yaml|b.yaml>}]",
      "playbooks: [{builtin: etcd-backup, vars: <{a: 1}|{a: 2}>}]"};
  return all;
}

/// What the plan after a resume compares with the entry's journal, and makes so.
Json applied_after_resuming(const Cluster& cluster) {
  Json applied{cluster.autostart, cluster.ttl.value_or(Duration(0)).count(), cluster.ports};
  for (const auto& [registry, login] : cluster.trust.logins) applied.push_back({registry, login.basic});
  for (std::size_t index = cached_addon_count(cluster); index < cluster.addons.size(); ++index)
    applied.push_back({cluster.addons[index].key(), addon_signature(cluster.addons[index], cluster)});
  for (const auto& playbook : cluster.playbooks) applied.push_back({playbook.file, playbook.variables});
  return applied;
}

void add_keys(const Json& schema, std::set<std::string>& keys) {
  if (!schema.is_structured()) return;
  for (const auto& [key, below] : schema.items()) {
    if (key == "properties") {
      for (const auto& property : below.items()) keys.insert(property.key());
    }
    add_keys(below, keys);
  }
}

Json recipe_of(const Cluster& cluster) {
  return cache_recipe(cluster, stand_in_secrets(cluster), {.platform = {.kvm = true}});
}

std::string side_of(const std::string& edit, bool is_first) {
  return std::regex_replace(edit, std::regex("<([^|]*)\\|([^>]*)>"), is_first ? "$1" : "$2") + "\n";
}

class CacheKeyEdits : public testing::Test {
 protected:
  CacheKeyEdits() {
    for (const std::string name : {"a", "b"})
      write_file(folder_.path() / (name + ".yaml"),
                 "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}");
    for (const std::string name : {"a", "b"})
      write_file(folder_.path() / (name + ".xml"), "<domain><title>" + name + "</title></domain>");
    for (const std::string name : {"one", "two"})
      write_file(folder_.path() / name / "kustomization.yaml", "namePrefix: " + name);
    write_file(folder_.path() / "ca.crt", make_authority({"a"}, KeyType::ecdsa).certificate);
  }

  /// Throws for a file that is wrong, or is not cached.
  Json outcome_of(const std::string& keys) const {
    const Cluster cluster = cluster_from("name: lab\n" + keys, folder_.path());
    if (const std::string obstacle = obstacle_to_caching(cluster); !obstacle.empty()) throw Error(obstacle);
    return {recipe_of(cluster), applied_after_resuming(cluster)};
  }

 private:
  const TemporaryFolder folder_;
};

TEST_F(CacheKeyEdits, EachChangesItOrIsAppliedAfterTheResume) {
  for (const auto& edit : edits()) {
    SCOPED_TRACE(edit);
    EXPECT_EQ(error_of([&] { EXPECT_NE(outcome_of(side_of(edit, true)), outcome_of(side_of(edit, false))); }),
              "no error");
  }
}

TEST_F(CacheKeyEdits, NoOtherKeysHideOne) {
  const unsigned seeds = parse_unsigned(environment("SEEDS").value_or("")).value_or(150);
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    const auto any_edit = [&] { return edits()[random() % edits().size()]; };
    const std::string edit = any_edit();
    std::string others;
    for (int attempt = 0; attempt < 4; ++attempt) {
      const std::string more = others + side_of(any_edit(), random() % 2 == 0);
      SCOPED_TRACE(more + edit);
      // Keys that do not go together are passed over.
      const std::string error =
          error_of([&] { EXPECT_NE(outcome_of(more + side_of(edit, true)), outcome_of(more + side_of(edit, false))); });
      if (error == "no error") others = more;
    }
  }
}

TEST(CacheKey, EveryKeyOfTheFileHasAnEditHere) {
  std::set<std::string> keys;
  add_keys(Json::parse(read_file(Path(__FILE__).parent_path().parent_path() / "cluster/schema.json")), keys);
  // These choose where it runs or only hold other keys, and `apiVersions` only helps to foresee a chart's objects.
  for (const char* key : {"apiVersion", "cache", "libvirt", "hosts", "host", "uri", "accel", "overcommit",
                          "apiVersions", "kubernetes", "talos", "networks", "dhcp", "vm", "ssh"})
    keys.erase(key);
  // A cluster that sets one of these is not cached.
  for (const char* key : {"existing", "gateway", "mounts", "readOnly", "when", "shared", "hostDevices"})
    keys.erase(key);
  std::erase_if(keys, [](const std::string& key) { return contains(join(edits(), "\n"), key + ": <"); });
  EXPECT_THAT(keys, testing::IsEmpty());
}

TEST(CacheKey, IsTheSameEachTimeAndLeavesOutWhatComesLater) {
  const auto recipe = [](const std::string& keys) { return recipe_of(cluster_from("name: lab\n" + keys)); };
  const std::string later =
      "ttl: 1h\nautostart: true\nports: [30080]\nplaybooks: [{builtin: etcd-backup}]\nvars: {v: 1}\n"
      "addons: [local-path, {chart: https://a.test/a-1.tgz, values: {a: '${v}'}}, metrics-server]";
  EXPECT_EQ(recipe("addons: [local-path]"), recipe(later));
  EXPECT_EQ(recipe("logins: [{registry: a.test, username: a, password: one}]"),
            recipe("logins: [{registry: a.test, username: a, password: two}]"));
}

TEST(CacheKey, SomeClustersAreNotCached) {
  const StringMap cases{{"networks: [{existing: default}]", "others share"},
                        {"nodes: [{role: control-plane, mounts: [{source: /tmp, path: /a}]}]", "`mounts`"},
                        {"nodes: [{role: control-plane, disks: [{size: 1GiB, bus: nvme}]}]", "NVMe"},
                        {"nodes: [{role: control-plane, disks: [{name: a, size: 1GiB, shared: true}]}]", "shared disk"},
                        {"nodes: [{role: control-plane, vm: {hostDevices: '01:00.0'}}]", "of the host"},
                        {"playbooks: [{builtin: nfs-server, when: before-bootstrap}]", "playbook"},
                        {"proxy: http://me:secret@a.test", "password"},
                        {"distro: talos\ntalos: {version: 1.12.6}", "1.13"}};
  for (const auto& [keys, reason] : cases)
    EXPECT_THAT(obstacle_to_caching(cluster_from("name: lab\n" + keys)), HasSubstr(reason));
}

}  // namespace
}  // namespace k8slab
