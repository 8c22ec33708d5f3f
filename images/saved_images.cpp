#include "images/saved_images.h"

#include <algorithm>
#include <sstream>

#include "core/archive.h"
#include "core/error.h"
#include "images/registry.h"

namespace k8slab {
namespace {

constexpr Bytes largest_document = 256 * KiB;

/// The archive's small JSON files, by their base names.
using Documents = std::map<std::string, Json>;

Documents read_documents(const Path& archive) {
  Documents documents;
  ArchiveReader reader(archive, ArchiveReader::Content::tar_or_file);
  while (const auto name = reader.next()) {
    Json document = Json::parse(reader.text(largest_document).value_or(""), nullptr, false);
    if (document.is_structured()) documents[Path(*name).filename()] = std::move(document);
  }
  return documents;
}

Strings ids_below(const Json& descriptor, const Documents& documents, int depth = 0) {
  const auto found = documents.find(split(descriptor.at("digest").get<std::string>(), ':').back());
  if (found == documents.end() || depth > 2) return {};
  if (found->second.contains("config")) return {found->second["config"].at("digest").get<std::string>()};
  Strings ids;
  for (const auto& entry : found->second.at("manifests"))
    std::ranges::move(ids_below(entry, documents, depth + 1), std::back_inserter(ids));
  return ids;
}

constexpr const char* name_note = "io.containerd.image.name";

/// Empty for a bare tag, which names no repository.
std::string name_in(const Json& descriptor) {
  const Json notes = descriptor.value("annotations", Json::object());
  const std::string reference = notes.value("org.opencontainers.image.ref.name", "");
  return notes.value(name_note, reference.find_first_of("/:") == std::string::npos ? "" : reference);
}

SavedImages from_oci(const Documents& documents) {
  SavedImages images;
  for (const auto& entry : documents.at("index.json").at("manifests")) {
    const std::string name = name_in(entry);
    if (name.empty()) continue;
    const std::string full = ImageReference::parse(name).str();
    images[full] = {ids_below(entry, documents), entry.at("digest"), full != name};
  }
  return images;
}

SavedImages from_docker(const Documents& documents) {
  SavedImages images;
  for (const auto& entry : documents.at("manifest.json")) {
    const std::string id = "sha256:" + split(Path(entry.at("Config").get<std::string>()).stem().string(), ':').back();
    for (const auto& tag : entry.at("RepoTags")) images[ImageReference::parse(tag).str()] = {Strings{id}};
  }
  return images;
}

}  // namespace

SavedImages read_saved_images(const Path& archive) {
  const Documents documents = read_documents(archive);
  const Error unknown(archive.string() + " is neither a docker nor an OCI image archive",
                      "Make one with `docker save NAME:TAG -o FILE`.");
  SavedImages images;
  try {
    // containerd, too, prefers the OCI index where an archive has both.
    images = documents.contains("index.json") ? from_oci(documents) : from_docker(documents);
  } catch (const Json::exception&) {
    throw unknown;
  } catch (const std::out_of_range&) {
    throw unknown;
  }
  if (images.empty())
    throw Error(archive.string() + " gives its image no name, so no pod could ask for it",
                "Save it by NAME:TAG, not by its ID.");
  return images;
}

void write_with_full_names(const Path& archive, const Path& copy) {
  ArchiveReader reader(archive, ArchiveReader::Content::tar_or_file);
  auto tar = ArchiveWriter::tar(copy);
  while (const auto name = reader.next()) {
    if (Path(*name).filename() != "index.json") {
      tar.add_stream(*name, reader.size(), [&](const ChunkSink& sink) { reader.read(sink); });
      continue;
    }
    Json index = Json::parse(reader.text(largest_document).value_or(""));
    for (auto& entry : index["manifests"]) {
      if (!name_in(entry).empty()) entry["annotations"][name_note] = ImageReference::parse(name_in(entry)).str();
    }
    tar.add_text(*name, index.dump());
  }
  tar.finish();
}

StringMap targets_in(const std::string& listing) {
  StringMap targets;
  for (const auto& line : split(listing, '\n')) {
    std::string name;
    std::string type;
    std::istringstream columns(line);
    columns >> name >> type;
    columns >> targets[name];
  }
  return targets;
}

bool has_all(StringMap targets, const SavedImages& images) {
  // Kubernetes's side of containerd lists each image a second time, under its ID.
  return std::ranges::all_of(images, [&](const auto& image) {
    const std::string target = targets[image.first];
    const auto is_its_id = [&](const std::string& id) { return targets[id] == target; };
    return !target.empty() && (target == image.second.digest || std::ranges::any_of(image.second.ids, is_its_id));
  });
}

}  // namespace k8slab
