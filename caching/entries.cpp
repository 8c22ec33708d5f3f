#include "caching/entries.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "core/digest.h"
#include "core/folders.h"
#include "core/log.h"
#include "core/stored.h"
#include "records/settings.h"
#include "removal/down.h"
#include "snapshots/store.h"

namespace k8slab {
namespace {

/// Two containers may have their homes at one path, so it is random.
std::string home_id() {
  const Path file = state_folder() / "home.json";
  make_private_folder(state_folder());
  File folder(state_folder(), O_RDONLY);
  folder.lock(LOCK_EX);
  std::string id;
  try {
    read_stored(file, 1, "", [&](const Json& stored) { id = stored.at("id"); });
  } catch (const Damaged& error) {
    // That costs only the entries.
    log_debug(error.message);
  }
  if (id.empty()) write_stored(file, 1, {{"id", id = random_digits(12)}});
  return id;
}

std::string own_prefix() {
  return fmt::format("{}{}.", cache_prefix, home_id());
}

bool is_holder(const NetworkInfo& network, std::string_view prefix) {
  return network.mark && !network.mark->is_too_new && network.mark->cluster.starts_with(prefix);
}

CacheEntry describe_entry(Hypervisors& hypervisors, const Mark& mark) {
  CacheEntry entry{.name = mark.cluster, .pool = mark.pool};
  hypervisors.front().pool.reset();
  try {
    const SnapshotStore store(hypervisors, ClusterFolder(entry.name));
    for (const auto& [snapshot, size] : store.sizes()) entry.bytes += size;
    const Snapshot snapshot = store.read(entry_snapshot);
    const Json cluster = snapshot.heritage.value_or(Snapshot::Heritage()).cluster;
    entry.cluster = text_at(cluster, "/name");
    entry.kubernetes = text_at(cluster, "/kubernetes/version");
    entry.saved = snapshot.saved;
    entry.used = std::max(last_use_of(mark), snapshot.saved);
  } catch (const Error& error) {
    log_debug(error.message);
  }
  return entry;
}

}  // namespace

std::string entry_name(const std::string& key) {
  return own_prefix() + key.substr(0, 24);
}

bool has_own_entries(const Hypervisor& hypervisor) {
  const std::string prefix = own_prefix();
  return std::ranges::any_of(hypervisor.networks, [&](const NetworkInfo& it) { return is_holder(it, prefix); });
}

std::string entry_lock(const std::string& name) {
  return "the entry " + name;
}

std::vector<CacheEntry> list_entries(const Host& host) {
  Hypervisors hypervisors = connect_to({host});
  std::vector<CacheEntry> entries;
  for (const auto& network : hypervisors.front().networks) {
    if (is_holder(network, cache_prefix)) entries.push_back(describe_entry(hypervisors, *network.mark));
  }
  std::ranges::sort(entries, {}, &CacheEntry::used);
  return entries;
}

std::vector<CacheEntry> remove_entries(const Host& host, const std::function<bool(const CacheEntry&)>& is_doomed,
                                       bool dry_run) {
  std::vector<CacheEntry> removed;
  for (const auto& listed : list_entries(host)) {
    if (!is_doomed(listed)) continue;
    Hypervisors hypervisors = connect_to({host});
    const HypervisorLock lock(connections_of(hypervisors), entry_lock(listed.name), std::try_to_lock);
    if (!lock.is_held()) continue;
    hypervisors.front().look();
    const auto marks = marks_of(hypervisors, listed.name);
    // It may have been finished, or built anew, since it was listed.
    if (marks.empty() || describe_entry(hypervisors, marks.front()).saved != listed.saved) continue;
    SilentReporter silent;
    if (!dry_run) remove_cluster(hypervisors, ClusterFolder(listed.name), silent);
    removed.push_back(listed);
  }
  return removed;
}

Bytes cache_limit() {
  const std::string given = environment("K8SLAB_CACHE_SIZE").value_or("20GiB");
  if (const auto size = parse_size(given)) return *size;
  throw UsageError(fmt::format("K8SLAB_CACHE_SIZE: expected a size such as 20GiB, got \"{}\"", given));
}

void note_use(const Hypervisor& hypervisor, const std::string& name) {
  for (Mark mark : hypervisor.marks_of(name)) {
    mark.note(last_use_settings(format_time(std::time(nullptr))));
    set_network_mark(hypervisor.connection, mark.network, mark);
  }
}

}  // namespace k8slab
