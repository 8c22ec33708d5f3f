#include "images/oci_archive.h"

#include <fcntl.h>

#include "core/archive.h"
#include "core/digest.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

constexpr const char* manifest_type = "application/vnd.oci.image.manifest.v1+json";
constexpr const char* index_type = "application/vnd.oci.image.index.v1+json";

Json descriptor_of(const Blob& blob, const std::string& media_type) {
  return {
      {"mediaType", media_type}, {"digest", "sha256:" + blob.sha256}, {"size", std::filesystem::file_size(blob.path)}};
}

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

}  // namespace

ContainerImage decompressed(ContainerImage image, const Path& folder) {
  if (!image.reference.digest.empty()) return image;
  Json manifest{{"schemaVersion", 2},
                {"mediaType", manifest_type},
                {"config", descriptor_of(image.config, "application/vnd.oci.image.config.v1+json")},
                {"layers", Json::array()}};
  for (auto& layer : image.layers) {
    layer = decompress(layer, folder / layer.sha256);
    manifest["layers"].push_back(descriptor_of(layer, "application/vnd.oci.image.layer.v1.tar"));
  }
  image.root = image.manifest = {folder / "manifest", sha256(manifest.dump())};
  write_file(image.manifest.path, manifest.dump());
  return image;
}

ContainerImage with_program(ContainerImage image, const std::string& path, const Path& program, const Path& folder) {
  const Path layer = folder / (sha256(path) + ".layer");
  auto tar = ArchiveWriter::tar(layer);
  tar.add_program(path, read_file(program, 2 * GiB));
  tar.finish();
  image.layers.push_back({layer, hash_file(layer)});
  Json config = Json::parse(read_file(image.config.path));
  config["rootfs"]["diff_ids"].push_back("sha256:" + image.layers.back().sha256);
  config.erase("history");
  image.config = {folder / (sha256(path) + ".json"), sha256(config.dump())};
  write_file(image.config.path, config.dump());
  return image;
}

void write_oci_archive(const ContainerImage& image, const Path& path) {
  const TemporaryFolder scratch(path.parent_path());
  const ContainerImage plain = decompressed(image, scratch.path());
  const Json content = Json::parse(read_file(plain.root.path));
  Json root =
      descriptor_of(plain.root, content.value("mediaType", content.contains("manifests") ? index_type : manifest_type));
  root["annotations"] = {{"io.containerd.image.name", image.reference.str()}};

  auto tar = ArchiveWriter::tar(path);
  for (const auto& [digest, file] : plain.blobs()) tar.add_file("blobs/sha256/" + digest, file);
  tar.add_text("oci-layout", Json{{"imageLayoutVersion", "1.0.0"}}.dump());
  tar.add_text("index.json", Json{{"schemaVersion", 2}, {"manifests", Json::array({root})}}.dump());
  tar.finish();
}

Path cached_oci_archive(const Cache& cache, const ContainerImage& image) {
  return cache.derive("oci archive " + image.reference.str() + " " + image.manifest.sha256,
                      [&](const Path& path) { write_oci_archive(image, path); });
}

std::map<std::string, Path> cached_oci_archives(Fetcher& fetcher, const Strings& references) {
  std::map<std::string, Path> archives;
  for (const auto& reference : references) archives[ImageReference::parse(reference).str()];
  for_each_parallel(archives, [&](auto& entry) {
    entry.second = cached_oci_archive(fetcher.cache(), fetcher.container_image(entry.first));
  });
  return archives;
}

}  // namespace k8slab
