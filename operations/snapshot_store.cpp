#include "operations/snapshot_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/field.h"
#include "core/stored.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

constexpr int format_version = 1;
constexpr const char* index_name = "index.json";

}  // namespace

SnapshotStore::SnapshotStore(Lab& lab) : lab_(lab), prefix_(snapshot_prefix(lab.members.front().owner.id)) {
  if (lab.has_keys() && lab.folder.record()->hosts.size() > lab.sites.size())
    throw UsageError(lab.folder.cluster() + " is on several hosts, and a snapshot is of them all",
                     "Leave --connect out.");
  for (auto& site : lab.sites) {
    if (!site.pool) continue;
    site.pool->activate();
    site.pool->refresh();
  }
}

std::vector<const Pool*> SnapshotStore::pools() const {
  std::vector<const Pool*> all;
  for (const auto& site : lab_.sites) {
    if (site.pool) all.push_back(&*site.pool);
  }
  return all;
}

std::string SnapshotStore::volume(const std::string& snapshot, const std::string& disk) const {
  return prefix_ + snapshot + "." + disk;
}

std::string SnapshotStore::memory_volume(const std::string& snapshot, const Node& node) const {
  return volume(snapshot, node.domain + ".memory.img");
}

Strings SnapshotStore::names() const {
  Strings found;
  for (const Pool* pool : pools()) {
    for (const auto& name : pool->names()) {
      if (!name.starts_with(prefix_)) continue;
      const std::string snapshot = split(name.substr(prefix_.size()), '.').front();
      if (name == volume(snapshot, index_name) && pool->has_whole(name)) found.push_back(snapshot);
    }
  }
  return found;
}

Snapshot SnapshotStore::read(const std::string& name) const {
  const std::string index = volume(name, index_name);
  for (const Pool* pool : pools()) {
    if (!pool->has_whole(index)) continue;
    const Json stored = parse_stored(pool->read(index), index, format_version);
    Snapshot snapshot{name, stored.at("saved"), {}, stored.at("journal")};
    for (const auto& [domain, machine] : stored.at("machines").items())
      snapshot.machines[domain] = {machine.at("definition"), machine.at("disks"), machine.at("filters")};
    return snapshot;
  }
  const Strings others = names();
  throw Error(
      fmt::format("{} has no snapshot named {}", lab_.folder.cluster(), name),
      others.empty() ? "`k8slab snapshot save " + name + "` makes one." : "It has: " + join(others, ", ") + ".");
}

void SnapshotStore::write(const Snapshot& snapshot) const {
  Json stored{{"version", format_version}, {"saved", snapshot.saved}, {"journal", snapshot.journal}};
  for (const auto& [domain, machine] : snapshot.machines)
    stored["machines"][domain] = {
        {"definition", machine.definition}, {"disks", machine.disks}, {"filters", machine.filters}};
  lab_.members.front().site->pool->write(volume(snapshot.name, index_name), stored.dump());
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

void SnapshotStore::remove_incomplete() const {
  const Strings whole = names();
  for (const Pool* pool : pools()) {
    for (const auto& found : pool->names()) {
      const auto holds_it = [&](const std::string& name) { return found.starts_with(volume(name, "")); };
      if (found.starts_with(prefix_) && std::ranges::none_of(whole, holds_it)) pool->remove(found);
    }
  }
}

std::string snapshot_name(const std::string& given) {
  if (is_dns_label(lower(given))) return lower(given);
  throw UsageError(fmt::format("\"{}\": a snapshot's name has letters, digits and inner hyphens", given));
}

}  // namespace k8slab
