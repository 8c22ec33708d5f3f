#include "up/render.h"

#include "core/yaml.h"
#include "tests/support/support.h"
#include "up/placement.h"

namespace k8slab {
namespace {

/// With each secret replaced by its name, and each script by a line, since the scripts are files of their own.
Documents render_for_reading(const Cluster& cluster) {
  Secrets secrets = stand_in_secrets(cluster);
  Documents documents = render(cluster, secrets, {}, "id");
  for (auto& [name, text] : documents) {
    if (name.ends_with("/first-boot")) text = "(the same as a script)";
    if (!text.starts_with("#cloud-config\n")) continue;
    Json config = to_tree(parse_yaml(text, name));
    for (auto& file : config["write_files"]) {
      if (file["permissions"] == "0755" || scalar_text(file["path"]).ends_with(".service"))
        file["content"] = "(embedded)";
    }
    text = "#cloud-config\n" + to_yaml(config);
  }
  return documents;
}

// After a change that is meant, run with UPDATE_GOLDEN=1 and read the diff.
TEST(Render, MatchesTheGoldenFiles) {
  for (const char* distro : {"kubeadm", "talos"}) {
    const Path folder = Path(__FILE__).parent_path() / "golden" / distro;
    std::string all;
    for (const auto& [name, text] : render_for_reading(cluster_from(read_file(folder / "cluster.yaml"))))
      all += "==> " + name + "\n" + trim(text) + "\n\n";
    if (environment("UPDATE_GOLDEN")) write_file(folder / "rendered.txt", all);
    EXPECT_EQ(all, read_file(folder / "rendered.txt"));
  }
}

TEST(Render, StandardTuningUnderEmulationDiffersFromKvmOnlyInDomainAndDeadlines) {
  const Cluster cluster =
      cluster_from("name: lab\ntuning: standard\nnodes: [{role: control-plane, count: 3}, {role: worker}]");
  Secrets secrets;
  const Documents under_kvm = render(cluster, secrets, {.kvm = true}, "id");
  std::set<std::string> differing;
  for (const auto& [name, text] : render(cluster, secrets, {.kvm = false}, "id")) {
    if (name.ends_with("domain.xml")) continue;
    const Strings lines = split(text, '\n');
    const Strings others = split(under_kvm.at(name), '\n');
    ASSERT_EQ(lines.size(), others.size()) << name;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (lines[i] != others[i]) differing.insert(trim(lines[i].substr(0, lines[i].find_first_of(":="))));
    }
  }
  EXPECT_THAT(differing, testing::UnorderedElementsAre("controlPlaneComponentHealthCheck", "kubeletHealthCheck",
                                                       "kubernetesAPICall", "etcdAPICall", "tlsBootstrap", "patience"));
}

TEST(Render, LightTuningIsForEmulationAndForThoseWhoAsk) {
  const auto user_data = [](const std::string& keys, bool kvm) {
    Secrets secrets;
    return render(cluster_from("name: lab\n" + keys), secrets, {.kvm = kvm}, "id").at("lab-cp-0/user-data");
  };
  EXPECT_THAT(user_data("", false), HasSubstr("TimerSlackNSec=20ms"));
  EXPECT_THAT(user_data("", true), Not(HasSubstr("TimerSlackNSec")));
  EXPECT_THAT(user_data("tuning: Light", true), HasSubstr("TimerSlackNSec=2ms"));
}

TEST(Render, CloudInitIsSkippedOnlyWhereNothingOfTheUsersNeedsIt) {
  const auto is_skipped = [](const std::string& keys, const std::string& node = "lab-cp-0") {
    Secrets secrets;
    return render(cluster_from("name: lab\n" + keys), secrets, {}, "id").contains(node + "/first-boot");
  };
  const auto node_with = [](const std::string& keys) { return "nodes: [{role: control-plane, " + keys + "}]"; };
  EXPECT_TRUE(is_skipped(""));
  EXPECT_TRUE(is_skipped(node_with("disks: [1GiB]")));
  EXPECT_FALSE(is_skipped(node_with("disks: [{size: 1GiB, mount: /data}]")));
  EXPECT_FALSE(is_skipped(node_with("cloudInit: {packages: [tree]}")));
  EXPECT_FALSE(is_skipped(node_with("files: [{source: " __FILE__ ", path: /x}]")));
  EXPECT_FALSE(is_skipped("cloudInit: {timezone: UTC}"));
  EXPECT_FALSE(is_skipped("image: https://example.test/own.qcow2"));
  EXPECT_FALSE(is_skipped("ssh: {user: root}"));
  EXPECT_FALSE(is_skipped("nodes: [{role: control-plane}, {role: machine}]", "lab-machine-0"));
}

TEST(Render, ConsoleLogLiesWhereSelinuxLetsVirtlogdWrite) {
  Secrets secrets;
  EXPECT_THAT(render(cluster_from("name: lab"), secrets, {.selinux = true}, "id").at("lab-cp-0/domain.xml"),
              HasSubstr(R"(<log file="/run/libvirt/common/lab-cp-0.console.log")"));
}

TEST(Render, WorkersGetNoPrivateKeyOfTheCluster) {
  Secrets secrets;
  const Documents documents = render(cluster_from("name: lab"), secrets, {}, "id");
  EXPECT_THAT(documents.at("lab-cp-0/user-data"), HasSubstr("EC PRIVATE KEY"));
  for (const char* name : {"lab-worker-0/user-data", "lab-worker-0/first-boot"})
    EXPECT_THAT(documents.at(name), AllOf(Not(HasSubstr("EC PRIVATE KEY")), Not(HasSubstr("client-key-data"))));
}

TEST(Render, UsersTextStaysText) {
  const Documents documents = render_for_reading(cluster_from(R"(name: lab
nodes: [{role: control-plane, vm: {machine: '"/><x>'}, cloudInit: {runcmd: "a\nusers: []", users: null}}])"));
  EXPECT_THAT(documents.at("lab-cp-0/domain.xml"), Not(HasSubstr("<x>")));
  const Json config = to_tree(parse_yaml(documents.at("lab-cp-0/user-data"), "user-data"));
  EXPECT_EQ(config["runcmd"][1].front(), "/usr/local/lib/k8slab/prepare-node");
  EXPECT_EQ(config["runcmd"].back(), "a\nusers: []");
  EXPECT_EQ(config["users"][0]["name"], "k8slab");
}

TEST(Render, LoneValueOfAGroupIsAddedToTheClustersList) {
  const Cluster cluster = cluster_from(
      "name: lab\ncloudInit: {runcmd: [first], packages: [a]}\n"
      "nodes: [{role: control-plane, cloudInit: {runcmd: second, packages: b}}]");
  Secrets secrets;
  const Json config = to_tree(parse_yaml(render(cluster, secrets, {}, "id").at("lab-cp-0/user-data"), "user-data"));
  EXPECT_EQ(config["packages"], Json::array({"a", "b"}));
  EXPECT_THAT(config["runcmd"].dump(), testing::EndsWith(R"("first","second"])"));
}

TEST(Placement, KeepsControlPlanesApartAndFillsByFreeMemory) {
  auto nodes =
      cluster_from("name: lab\nnodes: [{role: control-plane, count: 3}, {role: worker, count: 2, memory: 8GiB}]").nodes;
  for (auto& node : nodes) node.host.clear();
  spread(nodes, {{"a", 64 * GiB}, {"b", 8 * GiB}, {"c", 60 * GiB}});
  std::string hosts;
  for (const auto& node : nodes) hosts += node.host;
  EXPECT_EQ(hosts, "acbac");
}

}  // namespace
}  // namespace k8slab
