#pragma once

#include "snapshots/store.h"
#include "virt/memory_stream.h"

namespace k8slab {

/// Passes whole saved memory on, a piece at a time.
using MemorySource = std::function<void(const ChunkSink&)>;

/// One machine's memory in a snapshot. It is kept whole, as QEMU wrote it, or as a layer of pages and a small rest.
class SavedMemory {
 public:
  SavedMemory(const SnapshotStore& store, const Snapshot& snapshot, const std::string& domain,
              const Hypervisor& hypervisor);

  /// Stores it as pages and a rest, and returns what the index is to say of the machine then. After `UnknownStream`,
  /// or any other error from the source, nothing of that is left.
  Snapshot::Machine split(const MemorySource& source) const;

  /// The same bytes of memory, in either form.
  Bytes whole_length() const;
  void read_whole(const ChunkSink& sink) const;

  /// These bring back the domain of this mark, paused. `xml` is what the memory is to run as.
  void resume_mapped(const Mark& mark, const std::string& xml, Bytes charge) const;
  void resume_copied(const Mark& mark, const std::string& xml, const std::string& reason) const;

 private:
  /// With this XML in its header, unless that is empty.
  MemoryRest read_rest(std::string_view block, const std::string& xml = {}) const;
  void join(const MemoryRest& rest, const ChunkSink& sink) const;
  std::string layer() const;
  /// From a volume that the domain has to itself, for that moment.
  void resume_from(const Mark& mark, const std::function<void(const std::string& volume)>& write) const;

  const Snapshot& snapshot_;
  const Snapshot::Machine& machine_;
  const Connection& connection_;
  const Pool& pool_;
  std::string volume_;
  std::string pin_;
};

/// Notes why each of these machines' memory is to be kept whole on the hypervisor; it has no reason if it can be split.
/// `other_data` is what else the pool is about to take.
void choose_forms(Snapshot& snapshot, const Strings& domains, const Hypervisor& hypervisor, Bytes other_data);

}  // namespace k8slab
