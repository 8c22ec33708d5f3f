#include "images/oci_archive.h"

#include <fcntl.h>

#include <set>

#include "core/archive.h"
#include "core/digest.h"

namespace k8slab {
namespace {

constexpr const char* manifest_type = "application/vnd.oci.image.manifest.v1+json";
constexpr const char* index_type = "application/vnd.oci.image.index.v1+json";

class Layout {
 public:
  explicit Layout(const Path& path) : tar_(ArchiveWriter::tar(path)) {}

  /// Returns the blob's descriptor.
  Json add(const Blob& blob, const std::string& media_type) {
    if (written_.insert(blob.sha256).second) tar_.add_file("blobs/sha256/" + blob.sha256, blob.path);
    return {{"mediaType", media_type},
            {"digest", "sha256:" + blob.sha256},
            {"size", std::filesystem::file_size(blob.path)}};
  }

  void finish(Json root, const std::string& name) {
    root["annotations"] = {{"io.containerd.image.name", name}};
    tar_.add_text("oci-layout", Json{{"imageLayoutVersion", "1.0.0"}}.dump());
    tar_.add_text("index.json", Json{{"schemaVersion", 2}, {"manifests", Json::array({root})}}.dump());
    tar_.finish();
  }

 private:
  ArchiveWriter tar_;
  std::set<std::string> written_;
};

Blob decompress(const Blob& layer, const Path& target) {
  ArchiveReader reader(layer.path, ArchiveReader::Content::file);
  File file(target, O_WRONLY | O_CREAT | O_TRUNC);
  Hasher hasher;
  reader.next();
  reader.read([&](std::string_view chunk) {
    file.write(chunk);
    hasher.update(chunk);
  });
  return {target, hasher.hex()};
}

Json add_decompressed(Layout& layout, const ContainerImage& image, const Path& scratch) {
  Json manifest{{"schemaVersion", 2},
                {"mediaType", manifest_type},
                {"config", layout.add(image.config, "application/vnd.oci.image.config.v1+json")},
                {"layers", Json::array()}};
  for (const auto& layer : image.layers) {
    manifest["layers"].push_back(layout.add(decompress(layer, scratch), "application/vnd.oci.image.layer.v1.tar"));
  }
  write_file(scratch, manifest.dump());
  return layout.add({scratch, sha256(manifest.dump())}, manifest_type);
}

Json add_unchanged(Layout& layout, const ContainerImage& image) {
  for (const auto& layer : image.layers) layout.add(layer, "");
  layout.add(image.config, "");
  layout.add(image.manifest, "");
  const Json root = Json::parse(read_file(image.root.path));
  return layout.add(image.root, root.value("mediaType", root.contains("manifests") ? index_type : manifest_type));
}

}  // namespace

void write_oci_archive(const ContainerImage& image, const Path& path) {
  const TemporaryFolder scratch(path.parent_path());
  Layout layout(path);
  layout.finish(image.reference.digest.empty() ? add_decompressed(layout, image, scratch.path() / "blob")
                                               : add_unchanged(layout, image),
                image.reference.str());
}

Path cached_oci_archive(const Cache& cache, const ContainerImage& image) {
  return cache.derive("oci archive " + image.reference.str() + " " + image.manifest.sha256,
                      [&](const Path& path) { write_oci_archive(image, path); });
}

}  // namespace k8slab
