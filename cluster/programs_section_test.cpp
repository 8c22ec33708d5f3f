#include "cluster/catalogue.h"
#include "cluster/cluster_file.h"
#include "core/architecture.h"
#include "core/toml.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(Releases, ANewerOneOrACandidateIsTakenByItsFullVersion) {
  const auto with = [](const std::string& version) {
    return cluster_from("name: lab\nkubernetes: {version: " + version + "}");
  };
  EXPECT_EQ(with("v1.34.0-RC.1").kubernetes.version.str(), "1.34.0-rc.1");
  EXPECT_THAT(with("1.34.0-rc.1").guessed_tags, testing::IsEmpty());
  EXPECT_THAT(with("1.98.0-beta.0").guessed_tags, testing::ElementsAre("coredns", "etcd", "pause"));
  EXPECT_THAT(error_of([&] { with("1.98"); }), HasSubstr("give its full version, such as 1.98.0"));
  EXPECT_THAT(error_of([&] { with("2.0.0"); }), HasSubstr("is not supported"));
  EXPECT_THAT(error_of([] { cluster_from("name: lab\ndistro: talos\ntalos: {version: 1.14.0-rc.1}"); }),
              HasSubstr("is not supported"));

  const Cluster running = resolve({.path = "cluster.yaml",
                                   .text = "name: lab\nkubernetes: {version: 1.98}",
                                   .ignore_lock = true,
                                   .running = {Version{1, 98, 2}, "3.9.1-0"}});
  EXPECT_EQ(running.kubernetes.version.str(), "1.98.2");
  EXPECT_THAT(running.guessed_tags, testing::ElementsAre("coredns", "pause"));
}

TEST(Releases, ACandidateComesBeforeItsRelease) {
  const Strings in_order{"1.34.9", "1.35.0-alpha.2", "1.35.0-alpha.10", "1.35.0-beta.0", "1.35.0-rc.0", "1.35.0"};
  for (std::size_t index = 1; index < in_order.size(); ++index)
    EXPECT_LT(Version::parse(in_order[index - 1]).value(), Version::parse(in_order[index]).value());
}

TEST(Releases, ATalosClusterKeepsItsOwnWhenTheDefaultMoves) {
  ClusterFile file{.path = "cluster.yaml", .text = "name: lab\ndistro: talos", .ignore_lock = true};
  EXPECT_EQ(resolve(file).talos_version.minor_str(), "1.13");
  EXPECT_EQ(cluster_from(file.text + "\nimage: https://a.test/talos.raw").talos_version.minor_str(), "1.12");
  file.running = {.kubernetes = Version{1, 35, 4}, .talos = Version{1, 12, 11}};
  EXPECT_EQ(resolve(file).talos_version.str(), "1.12.11");
  EXPECT_EQ(resolve(file).kubernetes.version.str(), "1.35.4");
}

TEST(Runtime, CrioFollowsTheMinorOfKubernetes) {
  for (const char* spelling : {"cri-o", "CRI-O", "crio", "{name: cri-o}"}) {
    const Cluster cluster = cluster_from(std::string("name: lab\nkubernetes: {version: 1.33.1}\nruntime: ") + spelling);
    EXPECT_THAT(program_source(cluster, "cri-o").location, HasSubstr(".v1.33."));
    EXPECT_THAT(runtime_socket(cluster), HasSubstr("crio.sock"));
  }
}

TEST(Runtime, APatchMergesTablesAndReplacesOtherValues) {
  const TemporaryFolder folder;
  write_file(folder.path() / "patch.toml", "\xEF\xBB\xBF[a.b]\r\nlist = [2]\r\n");
  const Cluster cluster = cluster_from("name: lab\nruntime: {patches: [patch.toml, 'a.more = true']}", folder.path());
  EXPECT_EQ(merged_toml("a.b = {kept = 1, list = [1]}", cluster.runtime.patches),
            merged_toml("[a]\nmore = true\nb = {kept = 1, list = [2]}", {}));
}

TEST(Runtime, MistakesNameTheirCause) {
  const StringMap cases{
      {"runtime: docker", "containerd"},
      {"runtime: {patches: \"a = 1\\nb = \"}", "line 2 of its TOML"},
      {"runtime: {patches: 'version = 3'}", "the value of version"},
      {"runtime: {name: cri-o, patches: 'crio.root = \"/a\"'}", "the value of crio.root"},
      {"runtime: {patches: [{a: b}]}", "expected TOML"},
      {"runtime: {patches: absent.toml}", "absent.toml"},
      {"runtime: {patches: '" + replace_all(std::string(9000, 'a'), "a", "a.") + "a = 1'}", "the limit"},
      {"runtime: {from: absent}", "there is no file"},
      {"kubernetes: {from: 'https://a.test/a.tar.gz'}", "also give kubernetes.version"},
      {"distro: talos\nruntime: cri-o", "talos.patches"},
      {"distro: talos\nkubernetes: {from: 'https://a.test/a'}", "talos.patches"}};
  for (const auto& row : cases)
    EXPECT_THAT(error_of([&] { cluster_from("name: lab\n" + row.first); }), HasSubstr(row.second));
}

TEST(OwnBuilds, AreFoundInACheckoutAndKnownByTheirContent) {
  const TemporaryFolder folder;
  const auto read = [&] {
    return cluster_from("name: lab\nkubernetes: {version: 1.34.1, from: .}", folder.path()).kubernetes.builds;
  };
  EXPECT_THAT(error_of(read), HasSubstr("build first"));

  const Path output = folder.path() / "_output/local/bin/linux" / local_arch();
  write_file(output / "kubelet", "one");
  write_file(output / "e2e.test", "");
  const Builds first = read();
  ASSERT_EQ(first.sources.size(), 1);
  EXPECT_TRUE(std::filesystem::equivalent(first.sources.front().location, output / "kubelet"));
  write_file(output / "kubelet", "other");
  EXPECT_NE(read().origin, first.origin);

  write_file(folder.path() / "_output/dockerized/bin/linux" / local_arch() / "kubelet", "one");
  EXPECT_THAT(error_of(read), HasSubstr("it has two builds"));
}

}  // namespace
}  // namespace k8slab
