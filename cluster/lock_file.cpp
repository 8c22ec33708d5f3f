#include "cluster/lock_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/stored.h"

namespace k8slab {
namespace {

constexpr int format_version = 1;

constexpr const char* remedy = "Delete it, and write it anew with `k8slab lock`.";

/// One cluster file's part of the lock file.
struct FileLocks {
  Lock plain;
  std::vector<Lock> variants;
};

Lock lock_in(const Json& entry) {
  return {entry.value("versions", StringMap()), entry.value("digests", StringMap()), entry.value("urls", StringMap())};
}

Json entry_for(const Lock& lock) {
  Json entry{{"versions", lock.versions}, {"digests", lock.digests}};
  if (!lock.urls.empty()) entry["urls"] = lock.urls;
  return entry;
}

FileLocks locks_in(const Json& stored, const Path& cluster_file) {
  const Json entry = stored.at("files").value(cluster_file.filename().string(), Json::object());
  FileLocks locks{lock_in(entry)};
  for (const auto& variant : entry.value("variants", Json::array())) locks.variants.push_back(lock_in(variant));
  return locks;
}

/// A name stands for the same bytes in every variant.
void follow(Lock& earlier, const Lock& newest) {
  for (auto& [name, digest] : earlier.digests) {
    if (!newest.digests.contains(name) || newest.digests.at(name) == digest) continue;
    digest = newest.digests.at(name);
    earlier.urls.erase(name);
    if (newest.urls.contains(name)) earlier.urls[name] = newest.urls.at(name);
  }
}

}  // namespace

Path lock_path(const Path& cluster_file) {
  return cluster_file.parent_path() / "k8slab.lock";
}

std::vector<Lock> read_locks(const Path& cluster_file) {
  FileLocks locks;
  try {
    read_stored(lock_path(cluster_file), format_version, remedy,
                [&](const Json& stored) { locks = locks_in(stored, cluster_file); });
  } catch (const Error& error) {
    throw UsageError(error.message, error.hint.empty() ? remedy : error.hint);
  }
  if (!locks.plain.versions.empty() || !locks.plain.digests.empty())
    locks.variants.insert(locks.variants.begin(), locks.plain);
  return locks.variants;
}

void write_lock(const Path& cluster_file, const Lock& lock, bool is_a_variant) {
  const Path path = lock_path(cluster_file);
  // The variants of a matrix may be locked side by side.
  File folder(std::filesystem::absolute(path).parent_path(), O_RDONLY);
  folder.lock(LOCK_EX);
  Json all = Json::object();
  FileLocks locks;
  read_stored(path, format_version, remedy, [&](const Json& stored) { locks = locks_in(all = stored, cluster_file); });
  std::erase_if(locks.variants, [&](const Lock& it) {
    return std::ranges::equal(it.digests | std::views::keys, lock.digests | std::views::keys);
  });
  (is_a_variant ? *locks.variants.emplace(locks.variants.begin()) : locks.plain) = lock;
  follow(locks.plain, lock);
  Json entry = entry_for(locks.plain);
  for (auto& variant : locks.variants) {
    follow(variant, lock);
    entry["variants"].push_back(entry_for(variant));
  }
  all["files"][cluster_file.filename().string()] = entry;
  write_stored(path, format_version, all);
  make_readable_by_all(path);
}

}  // namespace k8slab
