#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "clones/origin.h"
#include "core/tasks.h"
#include "exports/export_file.h"
#include "exports/travel.h"
#include "snapshots/memory.h"
#include "snapshots/volume_checks.h"
#include "state/layers.h"
#include "state/room.h"
#include "virt/backing_header.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using Part = ExportContents::Part;

/// The volume of each part. No two bakes give the same bytes, so shared ones become layers, named by their content.
StringMap volumes_for(const ExportFile& file, const SnapshotStore& store) {
  StringMap volumes{{"", ""}};
  for (const auto& part : file.contents().parts | std::views::reverse) {
    volumes[part.name] = part.is_shared ? layer_volume(file.summary().digests.at(part.name) + volumes.at(part.backing),
                                                       format_of(part.name))
                                        : store.volume(file.contents().snapshot.name, part.name);
  }
  return volumes;
}

/// No volume counts as whole before its part has proved to have its digest.
class Unpacker {
 public:
  Unpacker(ExportFile& file, const SnapshotStore& store, Reporter& reporter)
      : file_(file),
        store_(store),
        reporter_(reporter),
        hypervisor_(store.first_hypervisor()),
        pool_(*hypervisor_.pool),
        volumes_(volumes_for(file, store)) {}

  /// Returns the index of what it has made.
  Snapshot unpack() {
    try {
      return unpack_with("");
    } catch (const UnknownStream& error) {
      store_.remove(file_.contents().snapshot.name);
      return unpack_with(error.message);
    }
  }

 private:
  Snapshot unpack_with(const std::string& reason_for_copies) {
    Snapshot snapshot = file_.contents().snapshot;
    choose_forms(snapshot, snapshot.domains(), hypervisor_, file_.summary().data);
    StringMap domain_by_memory;
    for (auto& [domain, machine] : snapshot.machines) {
      // A kernel that a machine boots directly is in a layer, which has another name here.
      for (const auto& [part, volume] : volumes_) {
        if (!is_layer(part)) continue;
        for (std::string* xml : {&machine.definition, &machine.running}) *xml = replace_all(*xml, part, volume);
      }
      if (!reason_for_copies.empty()) machine.reason_for_copy = reason_for_copies;
      if (machine.reason_for_copy.empty()) domain_by_memory[memory_volume_of(domain)] = domain;
    }
    file_.rewind();
    for (const auto& part : file_.contents().parts) {
      if (part.is_shared && has_layer(volumes_.at(part.name))) {
        file_.pass_over(part);
        continue;
      }
      run_transfer(reporter_, part.name, "import", [&](const auto& progress) {
        const auto source = [&](const ChunkSink& sink) { send(part, sink, progress); };
        if (!domain_by_memory.contains(part.name)) return pool_.write(volumes_.at(part.name), part.length, source);
        const std::string& domain = domain_by_memory.at(part.name);
        snapshot.machines.at(domain) = SavedMemory(store_, snapshot, domain, hypervisor_).split(source);
      });
    }
    file_.expect_end();
    return snapshot;
  }

  /// What it backs is there already, so from now on it stays.
  bool has_layer(const std::string& volume) const {
    const HypervisorLock lock = lock_layers(hypervisor_.connection, pool_);
    return pool_.has_whole(volume);
  }

  void send(const Part& part, const ChunkSink& sink, const TransferProgress& progress) {
    Bytes done = 0;
    file_.read_part(part, [&](std::string_view chunk) {
      std::string start;
      if (done == 0 && !part.backing.empty()) {
        if (!set_backing_file(start.assign(chunk), pool_.folder() / volumes_.at(part.backing)))
          throw file_.damaged(part.name + " is not an overlay");
        chunk = start;
      }
      sink(chunk);
      progress(done += chunk.size(), part.length);
    });
  }

  ExportFile& file_;
  const SnapshotStore& store_;
  Reporter& reporter_;
  const Hypervisor& hypervisor_;
  const Pool& pool_;
  StringMap volumes_;
};

void find_or_make_holder(Hypervisor& hypervisor, const std::string& cluster, const std::string& saved_id) {
  const auto marks = hypervisor.marks_of(cluster);
  if (marks.empty()) {
    define_holder(hypervisor, cluster);
  } else if (!marks.front().is_imported && marks.front().id != saved_id) {
    throw Error(fmt::format("a cluster named {} exists, and this is not a snapshot of it", cluster),
                "Nothing was changed. Import it under another cluster's name, with --name.");
  }
}

bool is_same_save(const Snapshot& one, const Snapshot& other) {
  return one.saved == other.saved && marks_in(one) == marks_in(other);
}

}  // namespace

Imported import_snapshot(const Host& host, const Path& given, const std::string& cluster, Reporter& reporter) {
  ExportFile file(given, reporter);
  const Snapshot& snapshot = file.contents().snapshot;
  const Origin origin = cloneable_origin(snapshot);
  const ClusterFolder folder(cluster.empty() ? snapshot.cluster : cluster);
  Hypervisors hypervisors = connect_to({host});
  const ClusterLock lock(folder, hypervisors, reporter);
  find_or_make_holder(hypervisors.front(), folder.cluster(), origin.nodes.front().id);
  const SnapshotStore store(hypervisors, folder);
  if (store.is_finished(snapshot.name)) {
    if (is_same_save(store.read(snapshot.name), snapshot)) return {folder.cluster(), snapshot.name, true};
    throw Error(fmt::format("{} has another snapshot named {}", folder.cluster(), snapshot.name),
                fmt::format("Remove it with `k8slab snapshot delete {} {}`, or import this one with another --name.",
                            snapshot.name, folder.cluster()));
  }
  try {
    // It also keeps apart two imports that have layers in common.
    const auto room = lock_room(hypervisors, reporter);
    store.remove(snapshot.name);
    expect_room(*store.first_hypervisor().pool, file.summary().data, "the snapshot " + snapshot.name);
    Snapshot made = Unpacker(file, store, reporter).unpack();
    store.refresh();
    seal_volumes(store, made, "Save the snapshot anew, and export that.");
    store.write(made);
  } catch (...) {
    run_to_the_end([&] {
      store.remove(snapshot.name);
      store.remove_holder_if_empty();
    });
    throw;
  }
  return {folder.cluster(), snapshot.name};
}

}  // namespace k8slab
