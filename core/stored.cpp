#include "core/stored.h"

#include <fmt/format.h>

namespace k8slab {

void parse_stored(const std::string& text, const std::string& source, int version, const std::string& remedy,
                  const StoredReader& read) {
  Json content = Json::parse(text, nullptr, false);
  if (!content.is_object() || !content["version"].is_number_integer())
    throw Damaged(fmt::format("{} is damaged: expected a JSON object with a version", source), remedy);
  if (content["version"] > version) {
    throw Error(fmt::format("{} has format version {}, and this k8slab reads up to {}", source,
                            content["version"].dump(), version),
                "Upgrade k8slab.");
  }
  content.erase("version");
  try {
    read(content);
  } catch (const Json::exception&) {
    throw Damaged(source + " is damaged: a field is missing, or of the wrong type", remedy);
  }
}

void read_stored(const Path& path, int version, const std::string& remedy, const StoredReader& read) {
  if (std::filesystem::exists(path)) parse_stored(read_file(path), path, version, remedy, read);
}

void write_stored(const Path& path, int version, const Json& content) {
  Json versioned{{"version", version}};
  versioned.update(content);
  write_file(path, versioned.dump(2) + "\n");
}

}  // namespace k8slab
