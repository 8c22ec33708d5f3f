#include "snapshots/store.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/field.h"
#include "core/stored.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

constexpr int format_version = 1;
constexpr const char* index_name = "index.json";

void read_index(const Json& stored, Snapshot& snapshot) {
  snapshot.saved = stored.at("saved");
  snapshot.journal = stored.at("journal");
  snapshot.filter_definitions = stored.value("filterDefinitions", StringMap());
  for (const auto& [domain, machine] : stored.at("machines").items())
    snapshot.machines[domain] = {machine.at("definition"), machine.at("disks"), machine.at("filters")};
  const Json seals = stored.value("seals", Json::object());
  for (const auto& [name, seal] : seals.items()) snapshot.seals[name] = {seal.at("bytes"), seal.at("sha256")};
}

}  // namespace

SnapshotStore::SnapshotStore(ExistingCluster& cluster)
    : cluster_(cluster), prefix_(snapshot_prefix(cluster.instances.front().mark.id)) {
  if (const auto record = cluster.folder.readable_record();
      record && cluster.has_keys() && record->hosts.size() > cluster.hypervisors.size())
    throw UsageError(cluster.folder.cluster() + " is on several hosts, and a snapshot is of them all",
                     "Leave --connect out.");
  for (auto& hypervisor : cluster.hypervisors) {
    if (!hypervisor.pool) continue;
    hypervisor.pool->activate();
    hypervisor.pool->refresh();
  }
}

std::vector<const Pool*> SnapshotStore::pools() const {
  std::vector<const Pool*> all;
  for (const auto& hypervisor : cluster_.hypervisors) {
    if (hypervisor.pool) all.push_back(&*hypervisor.pool);
  }
  return all;
}

std::string SnapshotStore::volume(const std::string& snapshot, const std::string& disk) const {
  return prefix_ + snapshot + "." + disk;
}

std::string SnapshotStore::memory_volume(const std::string& snapshot, const std::string& domain) const {
  return volume(snapshot, domain + ".memory.img");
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
  throw Error(fmt::format("{} has no snapshot named {}", cluster_.folder.cluster(), name),
              all.empty() ? "`k8slab snapshot save " + name + "` makes one."
                          : "It has: " + join({all.begin(), all.end()}, ", ") + ".");
}

Snapshot SnapshotStore::read(const std::string& name) const {
  const std::string index = volume(name, index_name);
  for (const Pool* pool : pools()) {
    if (!pool->has_whole(index)) continue;
    Snapshot snapshot{name};
    parse_stored(pool->read(index), index, format_version, advice_to_delete(name),
                 [&](const Json& stored) { read_index(stored, snapshot); });
    return snapshot;
  }
  expect(name);
  throw Damaged("the snapshot " + name + " is unfinished: it has no index", advice_to_delete(name));
}

void SnapshotStore::write(const Snapshot& snapshot) const {
  Json stored{{"version", format_version},
              {"saved", snapshot.saved},
              {"journal", snapshot.journal},
              {"filterDefinitions", snapshot.filter_definitions}};
  for (const auto& [domain, machine] : snapshot.machines)
    stored["machines"][domain] = {
        {"definition", machine.definition}, {"disks", machine.disks}, {"filters", machine.filters}};
  for (const auto& [name, seal] : snapshot.seals)
    stored["seals"][name] = {{"bytes", seal.length}, {"sha256", seal.sha256}};
  cluster_.instances.front().pool().write(volume(snapshot.name, index_name), stored.dump());
}

Bytes SnapshotStore::size_of(const std::string& name) const {
  Bytes size = 0;
  for (const Pool* pool : pools()) {
    for (const auto& found : pool->volumes()) size += found.name.starts_with(volume(name, "")) ? found.allocation : 0;
  }
  return size;
}

void SnapshotStore::remove(const std::string& name) const {
  for (const Pool* pool : pools()) pool->remove(volume(name, index_name));
  for (const Pool* pool : pools()) {
    // libvirt writes the memory without telling the pool.
    pool->refresh();
    for (const auto& found : pool->names()) {
      if (found.starts_with(volume(name, ""))) pool->remove(found);
    }
  }
}

Strings SnapshotStore::unfinished() const {
  Strings found;
  if (!cluster_.has_keys() || !cluster_.folder.readable_record()) return found;
  std::ranges::copy_if(names(), std::back_inserter(found), [&](const auto& name) { return !is_finished(name); });
  return found;
}

std::string advice_to_delete(const std::string& snapshot) {
  return "Nothing was changed. Remove it with `k8slab snapshot delete " + snapshot + "`.";
}

std::string snapshot_name(const std::string& given) {
  if (is_dns_label(lower(given))) return lower(given);
  throw UsageError(fmt::format("\"{}\": a snapshot's name has letters, digits and inner hyphens", given));
}

}  // namespace k8slab
