#include "addons/addon.h"
#include "cluster/catalogue.h"
#include "core/architecture.h"
#include "core/archive.h"
#include "core/yaml.h"
#include "images/download.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

/// Scripts stand in for Helm and kustomize, so that a file can be edited at the worst moment.
class PreparedSignature : public testing::Test {
 protected:
  static std::string object(const std::string& name) {
    return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n";
  }

  void use(const std::string& addon) { cluster_ = cluster_from("name: lab\naddons: [" + addon + "]", root_); }
  std::string signature() const { return addon_signature(cluster_.addons.at(0), cluster_); }

  void provide(const std::string& program, const std::string& script) {
    const Path archive = root_ / "program.tar";
    auto tar = ArchiveWriter::tar(archive);
    tar.add_text(program, "#!/bin/sh\ncd " + shell_quote(root_.string()) + "\n" + script);
    tar.finish();
    const std::string url = replace_all(program_source(cluster_, program).location, "{arch}", local_arch());
    cluster_.pinned_digests[url] = cache_.add(archive, hash_file(archive)).sha256;
  }

  PreparedAddon prepare() {
    SilentReporter silent;
    Fetcher fetcher(cache_, cluster_, local_arch(), silent);
    return prepare_addon(cluster_.addons.at(0), cluster_, fetcher);
  }

  TemporaryFolder folder_;
  Path root_ = folder_.path();
  Cache cache_{root_ / "cache"};
  Cluster cluster_;
};

TEST_F(PreparedSignature, IsThatOfTheManifestAsItWasRead) {
  write_file(root_ / "app.yaml", object("old"));
  use("{manifest: app.yaml}");
  const std::string planned = signature();
  EXPECT_EQ(prepare().signature, planned);
  write_file(root_ / "app.yaml", object("new"));
  EXPECT_THAT(prepare().signature, AllOf(signature(), Not(planned)));
}

TEST_F(PreparedSignature, KustomizationThatIsEditedDuringItsBuildIsBuiltAgain) {
  write_file(root_ / "app/kustomization.yaml", "resources: [app.yaml]");
  write_file(root_ / "app/app.yaml", object("old"));
  use("{kustomization: app}");
  provide("kustomize", "cat app/app.yaml; sed -i s/old/new/ app/app.yaml");
  const PreparedAddon prepared = prepare();
  EXPECT_EQ(text_at(prepared.objects.at(0), "/metadata/name"), "new");
  EXPECT_EQ(prepared.signature, signature());
}

TEST_F(PreparedSignature, ChartThatIsEditedAfterItWasReadStillDiffers) {
  for (const std::string chart : {"shop", "shop.tgz"}) {
    write_file(root_ / "shop/Chart.yaml", "name: old");
    write_file(root_ / "shop.tgz", "name: old");
    use("{chart: " + chart + "}");
    provide("helm", R"(if [ "$1" = package ]; then mkdir "$4"; cp "$2/Chart.yaml" "$4"; fi
                       sed -i s/old/new/ shop/Chart.yaml shop.tgz)");
    const std::string planned = signature();
    const PreparedAddon prepared = prepare();
    EXPECT_EQ(read_file(prepared.chart.value().archive), "name: old");
    EXPECT_THAT(prepared.signature, AllOf(planned, Not(signature())));
  }
}

}  // namespace
}  // namespace k8slab
