#include "snapshots/store.h"

#include <fmt/format.h>

#include <algorithm>

#include "state/layers.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

constexpr const char* index_name = "index.json";

Mark any_mark(const Hypervisors& hypervisors, const std::string& cluster) {
  const auto marks = marks_of(hypervisors, cluster);
  if (marks.empty()) throw no_such_cluster(hypervisors, cluster);
  return marks.front();
}

}  // namespace

SnapshotStore::SnapshotStore(Hypervisors& hypervisors, ClusterFolder folder)
    : hypervisors_(hypervisors),
      folder_(std::move(folder)),
      mark_(any_mark(hypervisors, folder_.cluster())),
      prefix_(snapshot_prefix(mark_.id)) {
  if (const auto record = folder_.readable_record();
      record && record->id == mark_.id && record->hosts.size() > hypervisors.size())
    throw UsageError(mark_.cluster + " is on several hosts, and a snapshot is of them all", "Leave --connect out.");
  find_pools(hypervisors, mark_.cluster);
  for (auto& hypervisor : hypervisors) {
    if (!hypervisor.pool) continue;
    hypervisor.pool->activate();
    hypervisor.pool->refresh();
  }
}

std::vector<const Pool*> SnapshotStore::pools() const {
  std::vector<const Pool*> all;
  for (const auto& hypervisor : hypervisors_) {
    if (hypervisor.pool) all.push_back(&*hypervisor.pool);
  }
  return all;
}

Hypervisor& SnapshotStore::first_hypervisor() const {
  return *std::ranges::find_if(hypervisors_, [](const Hypervisor& it) { return it.pool.has_value(); });
}

std::string SnapshotStore::volume(const std::string& snapshot, const std::string& disk) const {
  return prefix_ + snapshot + "." + disk;
}

std::string SnapshotStore::memory_volume(const std::string& snapshot, const std::string& domain) const {
  return volume(snapshot, memory_volume_of(domain));
}

std::set<std::string> SnapshotStore::names() const {
  std::set<std::string> found;
  for (const Pool* pool : pools()) {
    for (const auto& name : pool->names()) {
      if (name.starts_with(prefix_)) found.insert(split(name.substr(prefix_.size()), '.').front());
    }
  }
  return found;
}

bool SnapshotStore::is_finished(const std::string& name) const {
  return std::ranges::any_of(pools(), [&](const Pool* pool) { return pool->has_whole(volume(name, index_name)); });
}

void SnapshotStore::expect(const std::string& name) const {
  const auto all = names();
  if (all.contains(name)) return;
  throw Error(fmt::format("{} has no snapshot named {}", mark_.cluster, name),
              all.empty() ? "`k8slab snapshot save " + name + "` makes one."
                          : "It has: " + join({all.begin(), all.end()}, ", ") + ".");
}

void SnapshotStore::expect_own() const {
  if (!is_imported())
    folder_.expect_no_other(mark_.id, "Nothing was changed. Use the K8SLAB_HOME that it was made with.");
}

Snapshot SnapshotStore::read(const std::string& name) const {
  const std::string index = volume(name, index_name);
  for (const Pool* pool : pools()) {
    if (pool->has_whole(index))
      return parse_index(name, mark_.cluster, pool->read(index), index, advice_to_delete({name, mark_.cluster}));
  }
  expect(name);
  throw Damaged("the snapshot " + name + " is unfinished: it has no index", advice_to_delete({name, mark_.cluster}));
}

void SnapshotStore::write(const Snapshot& snapshot) const {
  first_hypervisor().pool->write(volume(snapshot.name, index_name), index_text(snapshot));
}

Bytes SnapshotStore::size_of(const std::string& name) const {
  Bytes size = 0;
  for (const Pool* pool : pools()) {
    const auto volumes = pool->volumes();
    std::set<std::string> parts;
    for (const auto& found : volumes) {
      if (!found.name.starts_with(volume(name, ""))) continue;
      parts.insert(found.name);
      std::ranges::copy_if(backing_chain(*pool, found.name), std::inserter(parts, parts.end()), is_layer);
    }
    for (const auto& found : volumes) size += parts.contains(found.name) ? found.allocation : 0;
  }
  return size;
}

void SnapshotStore::remove(const std::string& name) const {
  for (const Pool* pool : pools()) pool->remove(volume(name, index_name));
  for (const auto& hypervisor : hypervisors_) {
    if (!hypervisor.pool) continue;
    const Pool& pool = *hypervisor.pool;
    // libvirt writes the memory without telling the pool.
    pool.refresh();
    for (const auto& found : pool.names()) {
      if (found.starts_with(volume(name, ""))) pool.remove(found);
    }
    remove_unused_layers(hypervisor.connection, pool);
  }
}

void SnapshotStore::remove_holder_if_empty() const {
  if (is_imported() && names().empty()) remove_network(hypervisors_.front().connection, mark_.fact("network"));
}

Strings SnapshotStore::unfinished() const {
  Strings found;
  if (const auto record = folder_.readable_record(); !is_imported() && (!record || record->id != mark_.id))
    return found;
  std::ranges::copy_if(names(), std::back_inserter(found), [&](const auto& name) { return !is_finished(name); });
  return found;
}

}  // namespace k8slab
