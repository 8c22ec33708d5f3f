#include "core/stored.h"

#include <fmt/format.h>

#include "core/error.h"

namespace k8slab {

Json parse_stored(const std::string& text, const std::string& source, int version) {
  Json content = Json::parse(text, nullptr, false);
  if (!content.is_object() || !content["version"].is_number_integer()) {
    throw Error(fmt::format("{} is damaged: expected a JSON object with a version", source));
  }
  if (content["version"] > version) {
    throw Error(fmt::format("{} has format version {}, and this k8slab reads up to {}", source,
                            content["version"].dump(), version),
                "Upgrade k8slab.");
  }
  content.erase("version");
  return content;
}

std::optional<Json> read_stored(const Path& path, int version) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  return parse_stored(read_file(path), path, version);
}

void write_stored(const Path& path, int version, const Json& content) {
  Json versioned{{"version", version}};
  versioned.update(content);
  write_file(path, versioned.dump(2) + "\n");
}

}  // namespace k8slab
