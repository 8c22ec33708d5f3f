#include "addons/addon.h"
#include "core/digest.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

class Sources : public testing::Test {
 protected:
  Sources() {
    for (const char* file :
         {"plain/b.yml", "plain/a.YAML", "plain/.hidden.yaml", "plain/notes.txt", "shop-1.2.0-rc.1.tgz"})
      write(file, "");
    write("chart/Chart.yaml", "name: chart");
    write("overlay/kustomization.yaml", "resources: [../base]\nconfigMapGenerator: [{files: [key=data/motd]}]");
    write("overlay/data/motd", "");
    write("base/kustomization.yml", "resources: [app.yaml, ../overlay]");
    write("base/app.yaml", "");
  }

  void write(const Path& file, const std::string& text) const { write_file(root_ / file, text); }
  Cluster with(const std::string& addon) const { return cluster_from("name: lab\naddons: [" + addon + "]", root_); }
  Addon addon(const std::string& text) const { return with(text).addons.at(0); }
  std::string signature(const std::string& text) const { return addon_signature(addon(text), with(text)); }

  /// Whether editing the file has the add-on applied again.
  bool counts(const std::string& text, const Path& file) const {
    const std::string before = signature(text);
    write(file, (std::filesystem::exists(root_ / file) ? read_file(root_ / file) : "") + "\n# edited");
    return signature(text) != before;
  }

  TemporaryFolder folder_;
  Path root_ = folder_.path() / "a [folder]";
};

TEST_F(Sources, FolderAndGlobGiveTheirManifestsInOrder) {
  const auto names = [&](const std::string& text) {
    Strings files;
    const Addon read = addon(text);
    for (const auto& file : read.as<Manifests>()->files) files.push_back(Path(file.location).filename());
    return read.name + ": " + join(files, " ");
  };
  EXPECT_EQ(names("{manifest: plain/}"), "plain: a.YAML b.yml");
  EXPECT_EQ(names("{manifest: 'pl*/[ab].*'}"), "pl*/[ab].*: a.YAML b.yml");
}

TEST_F(Sources, ReleaseIsNamedAfterItsChartWithoutTheVersion) {
  const StringMap cases{
      {"{chart: shop-1.2.0-rc.1.tgz}", "chart default/shop"},
      {"{chart: ./chart/, Namespace: Apps}", "chart apps/chart"},
      {"{chart: 'oci://r.invalid:5000/a/shop:1.0.0+b'}", "chart default/shop"},
      {"{chart: shop, repository: 'oci://r.invalid/a/', version: v1.0.0, name: b}", "chart default/b"},
      {"{chart: shop, repository: 'https://r.invalid', version: 1.0.20250101}", "chart default/shop"},
      {"{kustomization: overlay/kustomization.yaml}", "add-on overlay"}};
  for (const auto& [text, key] : cases) {
    EXPECT_EQ(addon(text).key(), key);
    EXPECT_EQ(signature(addon(text).as_written().dump()), signature(text)) << text;
  }
}

TEST_F(Sources, MistakesNameTheirCause) {
  const StringMap cases{{"{manifest: overlay}", "write `kustomization:`"},
                        {"{manifest: chart}", "write `chart:`"},
                        {"{manifest: 'plain/*.json'}", "no file matches"},
                        {"{kustomization: plain}", "no kustomization.yaml in"},
                        {"{chart: plain}", "no Chart.yaml in"},
                        {"{chart: bitnami/redis}", "needs `repository` and `version`"},
                        {"{chart: a, repository: 'https://r.invalid'}", "needs a `version`"},
                        {"{chart: a, repository: 'https://r.invalid', version: ^1.2.0}", "an exact version"},
                        {"{chart: b/a, repository: 'https://r.invalid', version: 1.2.0}", "only the chart's name"},
                        {"{chart: chart, version: 1.0.0}", "of one version already"},
                        {"{chart: chart, values: [a=b]}", "expected keys with values"},
                        {"{chart: chart, name: " + std::string(54, 'a') + "}", "at most 53"},
                        {"{name: metrics-server, values: {config: {a: b}}}", "unknown key \"config\""}};
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(error_of([&, &it = text] { with(it); }), HasSubstr(cause)) << text;
}

TEST_F(Sources, SignatureFollowsEveryInputAndNoOtherFile) {
  for (const char* file : {"overlay/data/motd", "base/app.yaml", "base/kustomization.yml"})
    EXPECT_TRUE(counts("{kustomization: overlay}", file)) << file;
  EXPECT_FALSE(counts("{kustomization: overlay}", "overlay/README"));

  write("chart/Chart.yaml", "dependencies: [{name: library, repository: 'file://../library'}]");
  write("chart/.helmignore", "build/\r\n*.swp\r\n");
  write("library/Chart.yaml", "name: library");
  write("values.yaml", "a: 1");
  const std::string chart = "{chart: chart, values: values.yaml}";
  for (const char* file : {"chart/templates/new.yaml", "library/values.yaml"}) EXPECT_TRUE(counts(chart, file)) << file;
  for (const char* file : {"chart/build/a", "chart/templates/a.swp", "values.yaml"})
    EXPECT_FALSE(counts(chart, file)) << file;
  EXPECT_NE(signature(chart), signature("{chart: chart, values: {a: 2}}"));
}

TEST_F(Sources, DependenciesOfEitherApiVersionMustMatchTheirArchives) {
  write("chart/requirements.yaml", "dependencies: [{name: redis, version: ^20, repository: 'https://r.invalid'}]");
  write("chart/requirements.lock", "dependencies: [{name: redis, version: 20.0.0}]");
  write("chart/charts/redis-19.0.0.tgz", "");
  EXPECT_THAT(error_of([&] { signature("{chart: chart}"); }), HasSubstr("asks for redis 20.0.0, and has"));
  std::filesystem::rename(root_ / "chart/charts/redis-19.0.0.tgz", root_ / "chart/charts/redis-v20.0.0.tgz");
  EXPECT_EQ(error_of([&] { signature("{chart: chart}"); }), "no error");
}

// Format 1 of the journal holds these, and a cluster must not seem to have changed.
TEST_F(Sources, SignaturesOfTheReleaseStillHold) {
  EXPECT_EQ(signature("{manifest: plain/b.yml}"), sha256(sha256("") + "\n"));
  EXPECT_EQ(addon_signature({"cilium"}, with("")),
            sha256("https://helm.cilium.io/"
                   "cilium-1.20.0.tgz\nc5f013912360d1a334f44ef25f36da59ba3414cdb48f466ee12d0c4fdff27883"));
}

}  // namespace
}  // namespace k8slab
