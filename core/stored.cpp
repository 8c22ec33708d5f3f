#include "core/stored.h"

#include <fmt/core.h>

#include "core/error.h"

namespace k8slab {

std::optional<Json> read_stored(const Path& path, int version) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  Json content = Json::parse(read_file(path), nullptr, false);
  if (!content.is_object() || !content["version"].is_number_integer()) {
    throw Error(fmt::format("{} is damaged: expected a JSON object with a version", path.string()));
  }
  if (content["version"] > version) {
    throw Error(fmt::format("{} has format version {}, and this k8slab reads up to {}", path.string(),
                            content["version"].dump(), version),
                "Upgrade k8slab.");
  }
  content.erase("version");
  return content;
}

void write_stored(const Path& path, int version, const Json& content) {
  Json versioned{{"version", version}};
  versioned.update(content);
  write_file(path, versioned.dump(2) + "\n");
}

}  // namespace k8slab
