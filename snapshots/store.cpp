#include "snapshots/store.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/digest.h"
#include "state/layers.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"
#include "virt/volume_tree.h"

namespace k8slab {
namespace {

constexpr const char* index_name = "index.json";

Mark any_mark(const Hypervisors& hypervisors, const std::string& cluster) {
  const auto marks = marks_of(hypervisors, cluster);
  if (marks.empty()) throw no_such_cluster(hypervisors, cluster);
  return marks.front();
}

constexpr std::string_view checksum_field = R"(,"checksum":")";

/// As its last field. Garbled bytes within a definition or a key would still be JSON.
std::string with_checksum(const std::string& index) {
  return fmt::format(R"({}{}{}"}})", index.substr(0, index.size() - 1), checksum_field, sha256(index));
}

/// An index need not have one.
bool fits_its_checksum(const std::string& index) {
  const auto field = index.rfind(checksum_field);
  return field == std::string::npos || with_checksum(index.substr(0, field) + "}") == index;
}

std::string snapshot_of(const std::string& volume, const std::string& prefix) {
  return split(volume.substr(prefix.size()), '.').front();
}

}  // namespace

std::map<std::string, bool> snapshots_among(const std::set<std::string>& volumes, const std::string& id) {
  const std::string prefix = snapshot_prefix(id);
  std::map<std::string, bool> found;
  for (auto next = volumes.lower_bound(prefix); next != volumes.end() && next->starts_with(prefix); ++next) {
    const std::string name = snapshot_of(*next, prefix);
    const std::string index = prefix + name + "." + index_name;
    found[name] = volumes.contains(index) && !volumes.contains(unfinished_mark(index));
  }
  return found;
}

void define_holder(Hypervisor& hypervisor, const std::string& cluster) {
  const std::string name = cluster + ".snapshots";
  const Mark mark{.cluster = cluster,
                  .id = random_digits(16),
                  .pool = Pool(hypervisor.connection, hypervisor.host.pool).name(),
                  .network = name,
                  .is_imported = true};
  define_network(hypervisor.connection, name, segment_xml(name, 0, mark));
  hypervisor.look();
}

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
    if (hypervisor.pool) hypervisor.pool->activate();
  }
  refresh();
}

void SnapshotStore::refresh() const {
  for (const Pool* pool : pools()) pool->refresh();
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

const Pool& SnapshotStore::pool_of(const Snapshot& snapshot, const std::string& domain) const {
  const std::string memory = memory_volume(snapshot.name, domain);
  for (const Pool* pool : pools()) {
    if (pool->has(memory)) return *pool;
  }
  throw Damaged(fmt::format("the snapshot {} has lost its volume {}", snapshot.name, memory),
                advice_to_delete(snapshot));
}

std::map<std::string, bool> SnapshotStore::list() const {
  std::set<std::string> volumes;
  for (const Pool* pool : pools()) std::ranges::move(pool->names(), std::inserter(volumes, volumes.end()));
  return snapshots_among(volumes, mark_.id);
}

std::set<std::string> SnapshotStore::names() const {
  std::set<std::string> found;
  for (const auto& [name, is_whole] : list()) found.insert(name);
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
    if (!pool->has_whole(index)) continue;
    const std::string text = pool->read(index);
    Snapshot snapshot = parse_index(name, mark_.cluster, text, index, advice_to_delete({name, mark_.cluster}));
    if (!fits_its_checksum(text))
      throw Damaged(index + " is damaged: it does not have its checksum", advice_to_delete(snapshot));
    return snapshot;
  }
  expect(name);
  throw Damaged("the snapshot " + name + " is unfinished: it has no index", advice_to_delete({name, mark_.cluster}));
}

void SnapshotStore::write(const Snapshot& snapshot) const {
  first_hypervisor().pool->write(volume(snapshot.name, index_name), with_checksum(index_text(snapshot)));
}

std::map<std::string, Bytes> SnapshotStore::sizes() const {
  std::map<std::string, Bytes> sizes;
  for (const Pool* pool : pools()) {
    const VolumeTree tree(pool->volumes());
    std::set<std::pair<std::string, std::string>> parts;
    for (const auto& [name, volume] : tree.volumes()) {
      if (!name.starts_with(prefix_)) continue;
      const std::string snapshot = snapshot_of(name, prefix_);
      parts.emplace(snapshot, name);
      for (const auto& layer : tree.layers_beneath(name)) parts.emplace(snapshot, layer);
    }
    for (const auto& [snapshot, part] : parts) sizes[snapshot] += tree.size_of(part);
  }
  return sizes;
}

void SnapshotStore::remove(const std::string& name) const {
  for (const Pool* pool : pools()) pool->remove(volume(name, index_name));
  refresh();
  for (const auto& hypervisor : hypervisors_) {
    if (!hypervisor.pool) continue;
    const Pool& pool = *hypervisor.pool;
    for (const auto& found : pool.names()) {
      if (found.starts_with(volume(name, ""))) pool.remove(found);
    }
    remove_unused_layers(hypervisor.connection, pool);
  }
}

void SnapshotStore::remove_holder_if_empty() const {
  if (is_imported() && names().empty()) remove_network(hypervisors_.front().connection, mark_.network);
}

Strings SnapshotStore::unfinished() const {
  Strings found;
  if (const auto record = folder_.readable_record(); !is_imported() && (!record || record->id != mark_.id))
    return found;
  for (const auto& [name, is_whole] : list()) {
    if (!is_whole) found.push_back(name);
  }
  return found;
}

}  // namespace k8slab
