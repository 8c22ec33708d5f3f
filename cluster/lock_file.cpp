#include "cluster/lock_file.h"

#include "core/error.h"
#include "core/stored.h"

namespace k8slab {
namespace {

constexpr int format_version = 1;

constexpr const char* remedy = "Delete it, and write it anew with `k8slab up --lock`.";

}  // namespace

Path lock_path(const Path& cluster_file) {
  return cluster_file.parent_path() / "k8slab.lock";
}

Lock read_lock(const Path& cluster_file) {
  Lock lock;
  try {
    read_stored(lock_path(cluster_file), format_version, remedy, [&](const Json& stored) {
      const Json entry = stored.at("files").value(cluster_file.filename().string(), Json::object());
      lock = {entry.value("versions", StringMap()), entry.value("digests", StringMap()),
              entry.value("urls", StringMap())};
    });
  } catch (const Error& error) {
    throw UsageError(error.message, error.hint.empty() ? remedy : error.hint);
  }
  return lock;
}

void write_lock(const Path& cluster_file, const Lock& lock) {
  const Path path = lock_path(cluster_file);
  Json all = Json::object();
  read_stored(path, format_version, remedy, [&](const Json& stored) { all = stored; });
  Json entry{{"versions", lock.versions}, {"digests", lock.digests}};
  if (!lock.urls.empty()) entry["urls"] = lock.urls;
  all["files"][cluster_file.filename().string()] = entry;
  write_stored(path, format_version, all);
  make_readable_by_all(path);
}

}  // namespace k8slab
