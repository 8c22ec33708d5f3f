#include "images/saved_images.h"

#include <algorithm>
#include <sstream>

#include "core/archive.h"
#include "core/error.h"
#include "images/registry.h"

namespace k8slab {
namespace {

/// The archive's small JSON files, by their base names.
using Documents = std::map<std::string, Json>;

Documents read_documents(const Path& archive) {
  Documents documents;
  ArchiveReader reader(archive, ArchiveReader::Content::tar_or_file);
  while (const auto name = reader.next()) {
    Json document = Json::parse(reader.text(256 * KiB).value_or(""), nullptr, false);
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

SavedImages from_oci(const Documents& documents) {
  SavedImages images;
  for (const auto& entry : documents.at("index.json").at("manifests")) {
    const Json notes = entry.value("annotations", Json::object());
    const std::string name =
        notes.value("io.containerd.image.name", notes.value("org.opencontainers.image.ref.name", ""));
    // A bare tag names no repository.
    if (name.find_first_of("/:") != std::string::npos) images[name] = ids_below(entry, documents);
  }
  return images;
}

SavedImages from_docker(const Documents& documents) {
  SavedImages images;
  for (const auto& entry : documents.at("manifest.json")) {
    const std::string id = "sha256:" + Path(entry.at("Config").get<std::string>()).stem().string();
    for (const auto& tag : entry.at("RepoTags")) images[ImageReference::parse(tag).str()] = {id};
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
    return !target.empty() && std::ranges::any_of(image.second, [&](const auto& id) { return targets[id] == target; });
  });
}

}  // namespace k8slab
