#include "snapshots/memory.h"

#include "core/bytes.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "snapshots/volume_checks.h"
#include "state/layers.h"
#include "state/room.h"
#include "virt/machine_state.h"
#include "virt/memory_header.h"
#include "virt/saved_memory.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

void count_page(Snapshot::Pages& pages, Bytes address) {
  if (pages.extents.empty() || address - pages.extents.back().second > longest_gap)
    pages.extents.emplace_back(address, 0);
  pages.extents.back().second = address + page_size;
  ++pages.count;
}

}  // namespace

void choose_forms(Snapshot& snapshot, const Strings& domains, const Hypervisor& hypervisor, Bytes other_data) {
  std::string common = obstacle_to_mapping(hypervisor.connection);
  Bytes needed = other_data + pool_reserve;
  for (const auto& domain : domains) needed += ram_of(snapshot.machines.at(domain).running);
  if (common.empty() && hypervisor.pool->available() < needed)
    common = "the pool had no room to prepare it for mapping";
  for (const auto& domain : domains) {
    Snapshot::Machine& machine = snapshot.machines.at(domain);
    machine.reason_for_copy = common.empty() ? obstacle_to_mapping(machine.running) : common;
  }
}

SavedMemory::SavedMemory(const SnapshotStore& store, const Snapshot& snapshot, const std::string& domain,
                         const Hypervisor& hypervisor)
    : snapshot_(snapshot),
      machine_(snapshot.machines.at(domain)),
      connection_(hypervisor.connection),
      pool_(*hypervisor.pool),
      volume_(store.memory_volume(snapshot.name, domain)),
      pin_(store.volume(snapshot.name, pin_volume_of(domain))) {}

Snapshot::Machine SavedMemory::split(const MemorySource& source) const {
  const std::string layer = layer_volume(random_bytes(16), "raw");
  const Bytes ram = ram_of(machine_.running);
  Snapshot::Pages pages;
  MemoryRest rest;
  try {
    {
      const HypervisorLock lock = lock_layers(connection_, pool_);
      pool_.create_empty(layer);
      make_pin(pool_, pin_, layer);
    }
    pool_.fill(layer, ram, [&](const BlockSink& sink) {
      MemorySplitter splitter(ram, libvirts_block, [&](Bytes address, std::string_view page) {
        count_page(pages, address);
        sink(address, page);
      });
      source([&](std::string_view chunk) { splitter.feed(chunk); });
      rest = splitter.finish();
    });
  } catch (const Error&) {
    for (const auto& volume : {layer, pin_}) pool_.remove(volume);
    throw;
  }
  try {
    pool_.write(volume_, rest.bytes);
  } catch (const Error& error) {
    // The whole memory may have been in that volume.
    throw Damaged(error.message, error.hint);
  }
  Snapshot::Machine machine = machine_;
  machine.running = with_libvirts_ram(machine.running);
  machine.pages = pages;
  machine.reason_for_copy.clear();
  return machine;
}

std::string SavedMemory::layer() const {
  return pool_.backing_of(pin_).filename();
}

MemoryRest SavedMemory::read_rest(std::string_view block, const std::string& xml) const {
  std::string rest = pool_.read(volume_);
  check_saved_digest(snapshot_, volume_, sha256(rest));
  if (!xml.empty()) {
    const auto header = with_domain_xml(std::string_view(rest).substr(0, memory_header_size(rest).value_or(0)), xml);
    if (!header) throw Error("the header of " + volume_ + " has no room for the domain");
    rest.replace(0, header->size(), *header);
  }
  return with_block_name(rest, ram_of(machine_.running), block);
}

void SavedMemory::join(const MemoryRest& rest, const ChunkSink& sink) const {
  const std::string pages = layer();
  Bytes count = 0;
  std::string unread;
  std::string records;
  sink(std::string_view(rest.bytes).substr(0, rest.gap));
  for (const auto& [start, end] : machine_.pages.value().extents) {
    Bytes address = start;
    pool_.download(pages, start, end - start, [&](std::string_view chunk) {
      std::string_view left = unread.append(chunk);
      for (records.clear(); left.size() >= page_size; left.remove_prefix(page_size), address += page_size) {
        if (is_all_zeros(left.substr(0, page_size))) continue;
        append_page_record(records, address, left.substr(0, page_size));
        ++count;
      }
      unread.erase(0, unread.size() - left.size());
      sink(records);
    });
  }
  if (count != machine_.pages.value().count)
    throw Damaged("the volume " + pages + " does not have the pages that were saved", advice_to_delete(snapshot_));
  sink(std::string_view(rest.bytes).substr(rest.gap));
}

Bytes SavedMemory::whole_length() const {
  return pool_.length(volume_) + (machine_.pages ? machine_.pages->count * page_record_size : 0);
}

void SavedMemory::read_whole(const ChunkSink& sink) const {
  if (machine_.pages) return join(read_rest(libvirts_block), sink);
  const HypervisorLock unchanged = lock_memory(connection_, volume_);
  pool_.download(volume_, sink);
}

void SavedMemory::resume_from(const Mark& mark, const std::function<void(const std::string&)>& write) const {
  const std::string own = resuming_prefix(mark.id) + memory_volume_of(mark.domain);
  try {
    write(own);
    restore_own_memory(connection_, mark.domain, pool_.folder() / own);
  } catch (const Error&) {
    remove_resuming_volumes(pool_, mark);
    throw;
  }
  pool_.remove(own);
}

void SavedMemory::resume_mapped(const Mark& mark, const std::string& xml, Bytes charge) const {
  const std::string pages = layer();
  const std::string mapped = with_mapped_memory(xml, pool_.folder() / pages, connection_.qemu_version(), charge);
  remove_resuming_volumes(pool_, mark);
  resume_from(mark, [&](const std::string& own) {
    run_parallel({[&] { make_pin(pool_, resuming_prefix(mark.id) + pin_volume_of(mark.domain), pages); },
                  [&] { pool_.write(own, read_rest(own_block, mapped).bytes); }});
  });
}

void SavedMemory::resume_copied(const Mark& mark, const std::string& xml, const std::string& reason) const {
  const std::string copied = xml.empty() ? xml : with_copied_memory(xml, reason);
  if (!machine_.pages) return restore_memory(connection_, mark.domain, pool_, volume_, copied);
  resume_from(mark, [&](const std::string& own) {
    pool_.write(own, whole_length(), [&](const ChunkSink& sink) { join(read_rest(libvirts_block, copied), sink); });
  });
}

}  // namespace k8slab
