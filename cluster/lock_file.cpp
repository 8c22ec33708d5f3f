#include "cluster/lock_file.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/stored.h"

namespace k8slab {
namespace {

constexpr int format_version = 1;

Json read_all(const Path& path) {
  return read_stored(path, format_version).value_or(Json{{"files", Json::object()}});
}

}  // namespace

Path lock_path(const Path& cluster_file) {
  return cluster_file.parent_path() / "k8slab.lock";
}

Lock read_lock(const Path& cluster_file) {
  const Path path = lock_path(cluster_file);
  const std::string hint = "Delete it, and write it anew with `k8slab up --lock`.";
  try {
    const Json entry = read_all(path).at("files").value(cluster_file.filename().string(), Json::object());
    return {entry.value("versions", StringMap()), entry.value("digests", StringMap())};
  } catch (const Json::exception& error) {
    throw UsageError(fmt::format("{} is damaged: {}", path.string(), error.what()), hint);
  } catch (const Error& error) {
    throw UsageError(error.message, error.hint.empty() ? hint : error.hint);
  }
}

void write_lock(const Path& cluster_file, const Lock& lock) {
  const Path path = lock_path(cluster_file);
  Json all = read_all(path);
  all["files"][cluster_file.filename().string()] = {{"versions", lock.versions}, {"digests", lock.digests}};
  write_stored(path, format_version, all);
  make_readable_by_all(path);
}

}  // namespace k8slab
