#include "images/bundle.h"

#include <fcntl.h>

#include <set>

#include "core/archive.h"
#include "core/error.h"
#include "core/file_lock.h"
#include "core/stored.h"
#include "images/download.h"

namespace k8slab {
namespace {

constexpr int format_version = 1;
constexpr const char* index_name = "bundle.json";

std::string pin_name(const std::string& name, const std::string& arch) {
  return "bundle " + arch + " " + name;
}

std::set<std::string> blobs_of(const Bundle& bundle) {
  std::set<std::string> all;
  for (const auto& download : bundle.downloads) all.insert(download.blobs.begin(), download.blobs.end());
  return all;
}

Bundle read_index(ArchiveReader& reader, const Path& file) {
  const Error unknown(file.string() + " is not a bundle", "`k8slab bundle save` makes one.");
  if (reader.next() != index_name) throw unknown;
  Bundle bundle;
  parse_stored(reader.text(16 * MiB).value_or(""), file, format_version, "Copy it again.", [&](const Json& index) {
    bundle.arch = index.at("arch");
    for (const auto& entry : index.at("downloads")) {
      const auto& download =
          bundle.downloads.emplace_back(Download{entry.at("name"), entry.at("sha256"), entry.at("blobs")});
      // Digests become file names.
      if (!is_sha256(download.sha256) || !std::ranges::all_of(download.blobs, is_sha256)) throw unknown;
    }
  });
  return bundle;
}

void take_blob(const Cache& cache, ArchiveReader& reader, const std::string& digest, const Path& file) {
  const Path draft = cache.partial_path("bundled part");
  File copy(draft, O_WRONLY | O_CREAT | O_TRUNC);
  try {
    Hasher hasher;
    reader.read([&](std::string_view chunk) {
      copy.write(chunk);
      hasher.update(chunk);
    });
    if (hasher.hex() != digest)
      throw ChecksumMismatch(file.string() + " is damaged: a part does not have its checksum, " + digest,
                             "Copy it again.");
  } catch (...) {
    std::filesystem::remove(draft);
    throw;
  }
  cache.add(draft, digest);
}

}  // namespace

void save_bundle(const Cache& cache, const Bundle& bundle, const Path& file) {
  Json index{{"version", format_version}, {"arch", bundle.arch}, {"downloads", Json::array()}};
  for (const auto& [name, digest, blobs] : bundle.downloads)
    index["downloads"].push_back({{"name", name}, {"sha256", digest}, {"blobs", blobs}});
  replace_file(file, [&](const Path& draft) {
    auto tar = ArchiveWriter::tar(draft);
    tar.add_text(index_name, index.dump(2));
    for (const auto& digest : blobs_of(bundle)) {
      const Path part = cache.blob(digest).value().path;
      cache.verify(part);
      tar.add_file("blobs/" + digest, part);
    }
    tar.finish();
  });
}

Bundle load_bundle(const Cache& cache, const Path& file) {
  const FileLock lock(cache.lock_path("bundles"));
  ArchiveReader reader(file, ArchiveReader::Content::tar_or_file);
  Bundle bundle = read_index(reader, file);
  const auto wanted = blobs_of(bundle);
  while (const auto member = reader.next()) {
    const std::string digest = Path(*member).filename();
    if (wanted.contains(digest) && !cache.blob(digest)) take_blob(cache, reader, digest, file);
  }
  for (const auto& digest : wanted) {
    if (!cache.blob(digest)) throw Error(file.string() + " is damaged: it lacks the part " + digest, "Copy it again.");
  }
  for (const auto& download : bundle.downloads) {
    cache.remember(pin_name(download.name, bundle.arch), download.sha256);
    cache.note(download);
  }
  return bundle;
}

std::optional<std::string> bundled_digest(const Cache& cache, const std::string& name, const std::string& arch) {
  return cache.digest_of(pin_name(name, arch));
}

}  // namespace k8slab
