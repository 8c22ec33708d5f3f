#include <rapidcheck.h>

#include "cluster/variables.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(ClusterFile, NameAloneGivesTheDefaultCluster) {
  const Cluster cluster = cluster_from("name: lab");
  EXPECT_EQ(cluster.image_name, "ubuntu-24.04");
  EXPECT_EQ(cluster.kubernetes.cni.name, "bridge");
  EXPECT_EQ(cluster.networks.at(0).mode, NetworkMode::nat);
  ASSERT_EQ(cluster.nodes.size(), 2);
  // Released clusters depend on these: they must never change.
  EXPECT_EQ(cluster.nodes[0].name + " " + cluster.nodes[0].address().str(), "lab-cp-0 10.77.158.10");
  EXPECT_EQ(cluster.nodes[1].name + " " + cluster.nodes[1].address().str(), "lab-worker-0 10.77.158.20");
  EXPECT_EQ(cluster.nodes[0].interfaces.at(0).mac.str(), "52:54:00:7a:f5:a5");
}

TEST(ClusterFile, HowItWasSavedOrTypedDoesNotMatter) {
  const std::string clean =
      "name: lab\nkubernetes:\n  version: \"1.30\"\nnodes:\n  - role: control-plane\n    count: 3\n    memory: 2GiB\n";
  const Json expected = describe(cluster_from(clean));
  EXPECT_EQ(expected["kubernetes"]["version"], "1.30.14");
  for (const std::string& variant :
       {replace_all(clean, "\n", "\r\n"), replace_all(clean, "\n", "\r"), "\xEF\xBB\xBF" + clean,
        "---\n\n" + replace_all(clean, "\n", "  \n\n") + "---\n", replace_all(clean, "\"1.30\"", "1.30"),
        replace_all(clean, "\"1.30\"", "v1.30"), replace_all(clean, "2GiB", "\"2048\""),
        replace_all(clean, "count: 3", "Count: '3'"), replace_all(clean, "control-plane", "Control-Plane"),
        replace_all(clean, "lab", "Lab")}) {
    EXPECT_EQ(describe(cluster_from(variant)), expected) << variant;
  }
}

TEST(ClusterFile, MistakesAreRefusedWithWhatToDo) {
  const std::string net = "networks: [{cidr: 10.17.3.0/24}]\n";
  const auto node = [](const std::string& keys) { return "nodes: [{role: control-plane, " + keys + "}]"; };
  const StringMap cases{
      {node("memroy: 4GiB"), "2:31: nodes[0]: unknown key \"memroy\"; did you mean \"memory\"?"},
      {"nodes: [{role: control-plane, interfaces: [{mac: '52:54:00:00:00:01'}]}, {role: worker, interfaces: [{mac: "
       "'52:54:00:00:00:01'}]}]",
       "both lab-cp-0 and lab-worker-0"},
      {"vars: {city: K\xf6ln}", "2:14: this is not UTF-8"},
      {"ttl: 6", "a time with its unit"},
      {"kubernetes: {version: 1.30, cni: calico}", "calico needs Kubernetes 1.31 or later"},
      {"kubernetes: {version: 1.32}\naddons: [gateway]", "gateway needs Kubernetes 1.33 or later"},
      {node("disk: 20"), "expected a size with a unit"},
      {node("memory: 4"), "a bare number counts in MiB"},
      {node("count: 2, name: cp"), "need {index}"},
      {node("name: a_b"), "not a host name"},
      {node("taints: [a=b]"), "key=value:Effect"},
      {node("labels: {a b: c}"), "not a valid key"},
      {node("interfaces: [{address: 10.17.3.9}]"), "needs a cidr"},
      {node("interfaces: [{mac: '01:00:00:00:00:01'}]"), "cannot belong to a guest"},
      {node("interfaces: [mian]"), "did you mean \"main\"?"},
      {node("cloudInit: {runcmd: ['echo ${HOME}']}"), "write $${HOME}"},
      {node("cloudInit: {hostname: x}"), "k8slab sets the host name"},
      {node("files: [{source: none, path: /a}]"), "/nonexistent/none"},
      {net + node("interfaces: [{address: 10.17.4.9}]"), "is outside 10.17.3.0/24"},
      {net + node("interfaces: [{address: 10.17.3.1}]"), "both the gateway and lab-cp-0"},
      {net + "nodes: [{role: control-plane, count: 3, interfaces: [{address: 10.17.3.200}]}, {role: worker, "
             "interfaces: [{address: 10.17.3.202}]}]",
       "10.17.3.202 is given to both lab-cp-2 and lab-worker-0"},
      {"networks: [{cidr: 10.17.3.0/29}]\n" + node("count: 7"), "too few addresses"},
      {"networks: [{cidr: 10.244.3.0/24}]", "10.244.0.0/16 overlaps the network \"main\", 10.244.3.0/24"},
      {"networks: [{bridge: a-name-that-is-too-long}]", "at most 15 characters"},
      {"networks: [{mode: bridge, bridge: br0, cidr: 10.17.3.0/24}]", "cannot tell which addresses are free"},
      {"networks: [{existing: default, mtu: 1400}]", "has its own"},
      {"hosts: [{uri: a}, {uri: b}]", "one they share"},
      {"nodes: [{role: worker}]", "no node with `role: control-plane`"},
      {"kubernetes: {version: 1.3}", "\"1.3\" is not supported"},
      {"kubernetes: {cni: weave}", "no longer maintained"},
      {"kubernetes: {podSubnet: 10.244.0.0/24}", "each of the 2 nodes takes a /24"},
      {"kubernetes: {podSubnet: '10.244.0.0/16,fd00::/56'}", "dual stack needs"},
      {"image: ubuntu-2404", "did you mean \"ubuntu-24.04\"?"},
      {"image: {url: 'ftp://a/b'}", "http://"},
      {"addons: [metallb]", "needs a pool"},
      {"addons: [{name: metallb, addresses: []}]", "needs a pool"},
      {node("disks: [{size: 1G, mount: /a}, {size: 1G, mount: /a}]"), "another disk is mounted at /a"},
      {"networks: [{mode: bridge, bridge: br0, cidr: [10.0.0.0/24, 'fd00::/64'], gateway: 10.0.0.254}]\n" +
           node("interfaces: [{address: 10.0.0.1}]"),
       "would be the gateway's, fd00::1"},
      {"ports: ['8080:wroker-0:80']", "there is no node wroker-0"},
      {"networks: [{cidr: [10.70.0.0/24, 'fd00:70::/64']}]\nkubernetes: {podSubnet: [10.244.0.0/16, 'fd00:1::/64']}",
       "fd00:1::/64 is too small: it has room for 1 node, and each of the 2 nodes takes a /64"},
      {"distro: talos\ntalos:\n  patches: |\n    - op: add\n      path: /a\n", "5:1: this is a JSON patch"},
      {"distro: talos\ntalos: {kernelArgs: 'a b'}", "expected one argument"},
      {"cloudInit: {a: !!binary '%'}", "must be followed by base64"},
      {"vars: {a: '{{ 1 }}'}\ncloudInit: |\n  ## template: jinja\n  #cloud-config\n  b: ${a}\n",
       "may hold only letters"},
      {"ports: [70000]", "expected [LOCAL_PORT:]api"},
      {"ports: ['5001:80']\nregistry: true", "has the local port 5001"},
      {"registry: {port: 80}", "1024"},
      {"logins: ['https://me:secret@a.test']", "such as ghcr.io or registry.example:5000"},
      {"logins: [{registry: a.test, username: me}]", "\"password\" is required"},
      {"proxy: proxy.test:3128", "expected a URL such as"},
      {"proxy: \"http://a\\nb=c\"", "expected a URL such as"},
      {"caCertificates: /etc/passwd", "no certificate in PEM"},
      {"kubernetes: {featureGates: {'A=true,B': true}}", "expected a name such as"},
      {"kubernetes: {runtimeConfig: {api/all: maybe}}", "true or false"},
      {node("disks: [{size: 1G, serial: seed}]"), "k8slab's own"},
      {node("disks: [{size: 1G, serial: a}, {size: 1G, serial: a}]"), "another disk has the serial a"},
      {node("mounts: [{source: none, path: /a}]"), "there is no folder /nonexistent/none"},
      {"distro: talos\n" + node("mounts: [{source: /, path: /a}]"), "which Talos lacks"},
      {"talos: {version: v1.12.6}", "`distro: talos`"},
      {"distro: talos\ntalos: {version: v1.7.6}\nkubernetes: {version: 1.31.2}",
       "Talos 1.7 runs Kubernetes 1.25 to 1.30, not 1.31"},
      {"distro: talos\ntalos: {version: v1.6.0}", "from 1.7 to 1.14"},
      {"distro: talos\ncloudInit: {}", "talos.patches"},
      {"distro: talos\nssh: {user: a}", "k8slab talosconfig"},
      {"distro: talos\nplaybooks: []", "talos.patches"},
      {"distro: talos\ntalos: {patches: [{op: add, path: /a}]}", "JSON patch"},
      {"distro: talos\n" + node("vm: {cpuMode: qemu64}"), "x86-64-v2"}};
  for (const auto& entry : cases)
    EXPECT_THAT(error_of([&] { cluster_from("name: lab\n" + entry.first); }), HasSubstr(entry.second)) << entry.first;
}

TEST(ClusterFile, PortsTakeEachForm) {
  Strings found;
  const Cluster cluster = cluster_from(
      "name: lab\nregistry: true\nports: [API, '0:api', 30080, '8080:80', 'cp-0:22', "
      "'2222:Worker-0:22', {port: 443, local: 8443, address: '::1', node: cp-0}]");
  for (const auto& port : cluster.ports)
    found.push_back(port.local.str() + " " + port.node + ":" + std::to_string(port.port));
  EXPECT_EQ(found, (Strings{"127.0.0.1:5001 lab-cp-0:5001", "127.0.0.1:6443 :6443", "127.0.0.1:0 :6443",
                            "127.0.0.1:30080 lab-worker-0:30080", "127.0.0.1:8080 lab-worker-0:80",
                            "127.0.0.1:22 lab-cp-0:22", "127.0.0.1:2222 lab-worker-0:22", "[::1]:8443 lab-cp-0:443"}));
}

TEST(ClusterFile, FolderInFilesGivesItsFilesInOrder) {
  const TemporaryFolder folder;
  write_file(folder.path() / "tools/b/run", "#!/bin/sh");
  write_file(folder.path() / "tools/a", "text");
  std::filesystem::permissions(folder.path() / "tools/b/run", std::filesystem::perms::owner_all);
  const std::string text = "name: lab\nnodes: [{role: control-plane, files: [{source: tools/, path: /opt/x}]}]";
  Strings found;
  const Cluster cluster = cluster_from(text, folder.path());
  for (const auto& file : cluster.nodes.front().files)
    found.push_back(file->path + " " + file->mode + " " + file->content);
  EXPECT_EQ(found, (Strings{"/opt/x/a 0644 text", "/opt/x/b/run 0755 #!/bin/sh"}));
  std::filesystem::create_directory_symlink(".", folder.path() / "tools/loop");
  EXPECT_THAT(error_of([&] { cluster_from(text, folder.path()); }), HasSubstr("files[0].source"));
}

TEST(ClusterFile, KernelArgumentsGiveTheFactorysIdOfTheirSchematic) {
  EXPECT_THAT(cluster_from("name: lab\ndistro: talos\ntalos: {kernelArgs: [noapic, nolapic]}").image.location,
              HasSubstr("/9cba8e32753f91a16c1837ab8abf356af021706ef284aef07380780177d9a06c/"));
}

TEST(ClusterFile, SchemeOfAUrlMayBeInCapitals) {
  const Cluster cluster = cluster_from("name: lab\nimage: HTTPS://a/B.img\nmirrors: {'Https://a': 'HTTP://c/D'}");
  EXPECT_EQ(cluster.image.location, "https://a/B.img");
  EXPECT_EQ(cluster.mirrors, (StringMap{{"https://a", "http://c/D"}}));
}

TEST(ClusterFile, AllMistakesAreListedInOrder) {
  EXPECT_EQ(error_of([] { cluster_from("autostart: maybe\nnmae: lab", "/"); }),
            "/cluster.yaml:1:1: the key \"name\" is required\n"
            "/cluster.yaml:1:12: autostart: expected true or false, got \"maybe\"\n"
            "/cluster.yaml:2:1: unknown key \"nmae\"; did you mean \"name\"?");
}

TEST(ClusterFile, PrivateKeyIsRefusedWithoutBeingShown) {
  const TemporaryFolder folder;
  write_file(folder.path() / "key", "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret\n");
  EXPECT_THAT(error_of([&] { cluster_from("name: lab\nssh: {authorizedKeys: [key]}", folder.path()); }),
              AllOf(HasSubstr(".pub"), Not(HasSubstr("secret"))));
}

TEST(ClusterFile, EvenControlPlanesGetTheQuorumArithmetic) {
  EXPECT_THAT(cluster_from("name: lab\nnodes: [{role: control-plane, count: 4}]").warnings.at(0),
              HasSubstr("needs 3 of 4 control planes for a quorum, so the cluster survives the loss of 1"));
}

TEST(ClusterFile, RunningReleaseStaysUnlessAnotherIsAskedFor) {
  const auto version = [](const std::string& keys) {
    return resolve({.path = "/nonexistent/f",
                    .text = "name: lab\nkubernetes: {" + keys + "}",
                    .running = {Version{1, 34, 1}}})
        .kubernetes.version.str();
  };
  EXPECT_EQ(version(""), "1.34.1");
  EXPECT_EQ(version("version: 1.34"), "1.34.1");
  EXPECT_EQ(version("version: 1.34.3"), "1.34.3");
}

TEST(ClusterFile, RunningEtcdStaysUntilKubernetesIsUpgraded) {
  const auto etcd = [](const std::string& version, const Running& running) {
    return resolve({.path = "/nonexistent/f",
                    .text = "name: lab\nkubernetes: {version: " + version + "}",
                    .running = running})
        .versions.at("etcd");
  };
  EXPECT_EQ(etcd("1.34", {}), "3.6.11-0");
  EXPECT_EQ(etcd("1.34", {Version{1, 34, 1}}), "3.6.5-0");
  EXPECT_EQ(etcd("1.34", {Version{1, 34, 1}, "3.6.9-0"}), "3.6.9-0");
  EXPECT_EQ(etcd("1.34.3", {Version{1, 34, 1}, "3.6.9-0"}), "3.6.11-0");
}

TEST(Variables, AnyValueArrivesWholeAndAnyTextCanBeEscaped) {
  const auto texts = rc::gen::container<std::string>(rc::gen::elementOf(std::string("${}a \n:")));
  EXPECT_TRUE(rc::check([&] {
    const std::string text = *texts;
    RC_ASSERT(substitute("<${a}>", {{"a", text}}) == "<" + text + ">");
    RC_ASSERT(substitute(replace_all(text, "${", "$${"), {}) == text);
  }));
}

TEST(ClusterFile, APathThatCannotBeReadIsAMistakeInTheFile) {
  const TemporaryFolder folder;
  std::filesystem::create_symlink("loop", folder.path() / "loop");
  for (const std::string key :
       {"image: ./@", "runtime: {from: @}", "addons: [{manifest: @}]", "addons: [{chart: @}]"}) {
    for (const std::string& path : {std::string("loop"), std::string(300, 'a')}) {
      const auto read = [&] { cluster_from("name: lab\n" + replace_all(key, "@", path), folder.path()); };
      EXPECT_THAT(error_of(read), ::testing::HasSubstr("cannot read " + (folder.path() / path).string())) << key;
    }
  }
}

TEST(Variables, ValuesStayText) {
  EXPECT_EQ(substitute("${a} $${a} $a ${ a }", {{"a", "${b}"}}), "${b} ${a} $a ${b}");
  const Cluster cluster = resolve({.path = "/nonexistent/f",
                                   .text = "name: lab\ncloudInit:\n  k: ${v} ${node.name}",
                                   .variables = {{"v", "x\ny: z"}}});
  EXPECT_EQ(cluster.nodes[1].customisations.at(0).dump(), R"({"k":"x\ny: z lab-worker-0"})");
}

}  // namespace
}  // namespace k8slab
