#include "core/yaml.h"
#include "tests/support/support.h"

// What users bring from Helm, kind, Docker and Talos.

namespace k8slab {
namespace {

class ChartValues : public testing::Test {
 protected:
  Cluster cluster_with(const std::string& tag, const std::string& values) const {
    write_file(folder_.path() / "shop/Chart.yaml", "name: shop");
    return cluster_from("name: lab\nvars: {tag: '" + tag + "'}\naddons:\n  - chart: shop\n    values:\n      " + values,
                        folder_.path());
  }
  Json from_a_file(const std::string& value) const {
    write_file(folder_.path() / "values.yaml", "op: " + value);
    return cluster_with("1.10", "values.yaml").addons.at(0).values.at(0).at("op");
  }

  TemporaryFolder folder_;
};

TEST_F(ChartValues, VariableStaysTextUnlessItIsTagged) {
  for (const std::string tag : {"1767225600", "0451723", "1.10", "1e3", "true", "no", "null", ""})
    EXPECT_EQ(cluster_with(tag, "v: ${tag}").addons.at(0).values.at(0).at("v"), tag);
  EXPECT_EQ(cluster_with("3", "v: !!int ${tag}").addons.at(0).values.at(0).at("v"), 3);
  EXPECT_EQ(cluster_with("false", "v: !!bool ${tag}").addons.at(0).values.at(0).at("v"), false);
  EXPECT_THAT(cluster_with("false", "v: ${tag}").warnings.at(0), HasSubstr("put !!bool in front"));
  EXPECT_THAT(error_of([&] { cluster_with("x", "v: !!int ${tag}"); }), HasSubstr("must be followed by a whole number"));
}

TEST_F(ChartValues, FileKeepsEveryDollarThatIsNotAVariables) {
  for (const std::string text : {"${env:POD_ADDRESS}:4317", "$${1}", "${TAG}", "${cluster_name}", "${", "${a${b}}"})
    EXPECT_EQ(from_a_file(text), text);
  EXPECT_EQ(from_a_file("${tag} $${tag} $${tags} ${x:-${tag}}"), "1.10 ${tag} ${tags} ${x:-1.10}");
  for (const std::string typo : {"${tags}", "${tga}", "${cluster.nmae}"})
    EXPECT_THAT(error_of([&] { from_a_file(typo); }), HasSubstr("did you mean")) << typo;
}

TEST(Patches, VariableIsANumberOnlyWhereThatKeepsItsText) {
  const auto written = [](const std::string& value) {
    const Cluster cluster =
        cluster_from("name: lab\nvars: {v: '" + value +
                     "'}\nkubernetes:\n  patches:\n  - kind: KubeletConfiguration\n    maxPods: ${v}");
    return trim(to_yaml(cluster.kubernetes.patches.at(0).at("maxPods")));
  };
  for (const std::string plain : {"50", "-1", "0.5", "false"}) EXPECT_EQ(written(plain), plain);
  for (const std::string text : {"1.10", "1.0", "0451723", "1e3", "no"}) EXPECT_EQ(written(text), '"' + text + '"');
}

TEST(Patches, MayRepeatASharedSettingAndNotChangeIt) {
  const auto kubeadm = [](const std::string& patch) { return "kubernetes: {patches: [{" + patch + "}]}"; };
  const auto talos = [](const std::string& patch) { return "distro: talos\ntalos: {patches: [{" + patch + "}]}"; };
  const std::string of_cluster = "kind: ClusterConfiguration, ";
  const StringMap cases{
      {kubeadm(of_cluster + "networking: {podSubnet: 10.50.0.0/16}"), "networking.podSubnet: k8slab uses"},
      {kubeadm(of_cluster + "networking: {podSubnet: 10.244.0.0/16}, metadata: {name: config}"), "no error"},
      {kubeadm(of_cluster + "controllerManager: {extraArgs: [{name: cluster-cidr, value: 10.5.0.0/16}]}"),
       "kubernetes.podSubnet"},
      {kubeadm(of_cluster + "apiServer: {extraArgs: {service-cluster-ip-range: 10.5.0.0/16}}"),
       "kubernetes.serviceSubnet"},
      {kubeadm(of_cluster + "kubernetesVersion: v1.30.0"), "kubernetes.version"},
      {kubeadm("kind: KubeProxyConfiguration, clusterCIDR: 10.50.0.0/16"), "kubernetes.podSubnet"},
      {kubeadm("kind: InitConfiguration, localAPIEndpoint: {bindPort: 8443}"), "`ports`"},
      {talos("cluster: {network: {podSubnets: [10.50.0.0/16]}}"), "kubernetes.podSubnet"},
      {talos("machine: {network: {hostname: other}}"), "the group's `name`"},
      {talos("machine: {network: {hostname: '${node.name}'}}"), "no error"},
      {talos("cluster: {network: {cni: {name: none}}}"), "kubernetes.cni"},
      {talos("cluster: {network: {cni: {name: none}}}") + "\nkubernetes: {cni: cilium}", "no error"},
      {talos("cluster: {network: {cni: {name: flannel}}}") + "\nkubernetes: {cni: cilium}", "kubernetes.cni"}};
  for (const auto& entry : cases)
    EXPECT_THAT(error_of([&] { cluster_from("name: lab\n" + entry.first); }), HasSubstr(entry.second)) << entry.first;
}

TEST(Ports, TakeDockersForms) {
  Strings found;
  const Cluster cluster = cluster_from(
      "name: lab\nports: ['8080:80/TCP', '0.0.0.0:8081:80', '127.0.0.2::80', '[::1]:8082:cp-0:22', '9000-9001:90-91']");
  for (const auto& port : cluster.ports)
    found.push_back(port.local.str() + " " + port.node + ":" + std::to_string(port.port));
  EXPECT_EQ(found,
            (Strings{"127.0.0.1:8080 lab-worker-0:80", "0.0.0.0:8081 lab-worker-0:80", "127.0.0.2:0 lab-worker-0:80",
                     "[::1]:8082 lab-cp-0:22", "127.0.0.1:9000 lab-worker-0:90", "127.0.0.1:9001 lab-worker-0:91"}));
  const StringMap refusals{{"53:53/udp", "only TCP"}, {"1-3:1-2", "expected"}, {"1-60000", "limit of 100"}};
  for (const auto& entry : refusals)
    EXPECT_THAT(error_of([&] { cluster_from("name: lab\nports: '" + entry.first + "'"); }), HasSubstr(entry.second));
}

}  // namespace
}  // namespace k8slab
