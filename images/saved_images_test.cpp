#include "images/saved_images.h"

#include "core/archive.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(SavedImages, ShortNameBecomesTheOneThatTheKubeletAsksFor) {
  const TemporaryFolder folder;
  const Path archive = folder.path() / "short.tar";
  auto tar = ArchiveWriter::tar(archive);
  tar.add_text("blobs/sha256/aa", R"({"config": {"digest": "sha256:cc"}})");
  tar.add_text(
      "index.json",
      R"({"manifests": [{"digest": "sha256:aa", "annotations": {"org.opencontainers.image.ref.name": "app:1"}}]})");
  tar.finish();
  const std::string name = "docker.io/library/app:1";
  EXPECT_TRUE(read_saved_images(archive).at(name).has_short_name);

  write_with_full_names(archive, folder.path() / "full.tar");
  const SavedImages images = read_saved_images(folder.path() / "full.tar");
  EXPECT_FALSE(images.at(name).has_short_name);
  EXPECT_EQ(images.at(name).ids, Strings{"sha256:cc"});
  EXPECT_TRUE(has_all({{name, "sha256:aa"}, {"sha256:cc", "sha256:another-manifest"}}, images));
  EXPECT_FALSE(has_all({{name, "sha256:older"}, {"app:1", "sha256:aa"}}, images));
}

}  // namespace
}  // namespace k8slab
