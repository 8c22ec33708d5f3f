#include "caching/slot.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "caching/entries.h"
#include "core/log.h"
#include "core/tasks.h"
#include "exports/travel.h"
#include "removal/down.h"
#include "snapshots/save.h"
#include "snapshots/store.h"
#include "state/room.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

/// What the cache leaves free in a pool, for the disks of the nodes to grow into.
constexpr Bytes spared_room = 4 * GiB;

std::string file_name_for(const std::string& key) {
  return "cluster-" + key + ".k8slab";
}

/// Keeps the newest, and touches no file that is not named as an entry's is.
void trim_folder(const Path& folder) {
  std::string any_key;
  for (std::size_t count = 0; count < cache_key_digits; ++count) any_key += "[0-9a-f]";
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> files;
  for (const auto& file : fs::directory_iterator(folder)) {
    if (fnmatch(file_name_for(any_key).c_str(), file.path().filename().c_str(), 0) == 0)
      files.emplace(file.last_write_time(), file);
  }
  Bytes total = 0;
  for (const auto& [time, file] : files) {
    const bool is_newest = total == 0;
    total += file.file_size();
    if (!is_newest && total > cache_limit()) fs::remove(file);
  }
}

}  // namespace

CacheSlot::CacheSlot(Hypervisors& hypervisors, const std::string& key, const Path& folder, Reporter& reporter)
    : hypervisors_(hypervisors),
      name_(entry_name(key)),
      file_(folder.empty() ? Path() : folder / file_name_for(key)),
      reporter_(reporter) {}

std::optional<Snapshot> CacheSlot::read() {
  hypervisors_.front().look();
  if (marks_of(hypervisors_, name_).empty()) return std::nullopt;
  try {
    return SnapshotStore(hypervisors_, ClusterFolder(name_)).read(entry_snapshot);
  } catch (const Error& error) {
    log_debug(error.message);
    return std::nullopt;
  }
}

void CacheSlot::note_use() {
  // Whoever holds the lock may be removing the mark, which this would bring back.
  const HypervisorLock lock(connections_of(hypervisors_), entry_lock(name_), std::try_to_lock);
  hypervisors_.front().look();
  if (lock.is_held()) k8slab::note_use(hypervisors_.front(), name_);
  std::error_code absent;
  fs::last_write_time(file_, fs::file_time_type::clock::now(), absent);
}

void CacheSlot::lock() {
  if (lock_) return;
  lock_.emplace(connections_of(hypervisors_), entry_lock(name_), [&](const std::string& holder) {
    reporter_.note("waiting for " + holder + ", which is putting this cluster into the cache");
  });
}

void CacheSlot::drop(bool is_file_bad) {
  hypervisors_.front().look();
  if (!marks_of(hypervisors_, name_).empty()) remove_cluster(hypervisors_, ClusterFolder(name_), reporter_);
  if (is_file_bad && !file_.empty()) fs::remove(file_);
}

void CacheSlot::import_file() {
  if (!fs::exists(file_)) return;
  bool has_room = false;
  try {
    // An export is about a third of what it holds.
    make_room(3 * fs::file_size(file_));
    has_room = true;
    const bool is_an_entry = import_snapshot(host(), file_, name_, reporter_).snapshot == entry_snapshot;
    if (!is_an_entry) throw Damaged(file_.string() + " is not an entry of the cache");
    keep_within_limit();
  } catch (const Error& error) {
    reporter_.warn(fmt::format("the cache's file is passed over: {}", error.message));
    drop(has_room);
  }
}

void CacheSlot::make_room(Bytes needed) const {
  Pool& pool = *hypervisors_.front().pool;
  pool.activate();
  remove_entries(host(), [&](const CacheEntry& entry) {
    pool.refresh();
    return entry.pool == pool.name() && entry.name != name_ && pool.available() < needed + spared_room;
  });
  pool.refresh();
  expect_room(pool, needed + spared_room, "with what it spares for the nodes, it");
}

void CacheSlot::keep_within_limit() const {
  const std::string& pool = hypervisors_.front().pool->name();
  Bytes total = 0;
  for (const auto& entry : list_entries(host())) total += entry.pool == pool ? entry.bytes : 0;
  if (total <= cache_limit()) return;
  remove_entries(host(), [&](const CacheEntry& entry) {
    const bool is_doomed = entry.pool == pool && entry.name != name_ && total > cache_limit();
    if (is_doomed) total -= std::min(total, entry.bytes);
    return is_doomed;
  });
}

void CacheSlot::fill(ExistingCluster& cluster, const Json& notes) {
  Bytes memory = 0;
  for (const auto& instance : cluster.instances) memory += instance.record().memory;
  make_room(memory);
  try {
    define_holder(cluster.hypervisors.front(), name_);
    cluster.look();
    save_for(name_, cluster, entry_snapshot, reporter_, [&](Snapshot& snapshot) { snapshot.journal = notes; });
  } catch (...) {
    run_to_the_end([&] { drop(false); });
    throw;
  }
  // A file that is there holds an entry that would not do.
  if (!file_.empty()) fs::remove(file_);
  keep_within_limit();
}

void CacheSlot::export_file() {
  if (file_.empty() || fs::exists(file_)) return;
  try {
    lock();
    if (!fs::exists(file_) && read()) {
      export_snapshot({name_, {host()}}, entry_snapshot, file_, Passwords::refuse, reporter_);
      trim_folder(file_.parent_path());
    }
  } catch (const Error& error) {
    reporter_.warn("the cache's file is not written: " + error.message);
  }
  unlock();
}

}  // namespace k8slab
