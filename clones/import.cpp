#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "clones/export_format.h"
#include "clones/origin.h"
#include "clones/travel.h"
#include "core/archive.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "snapshots/volume_checks.h"
#include "state/layers.h"
#include "virt/backing_header.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using Part = ExportContents::Part;

constexpr Bytes largest_listing = 16 * MiB;

/// An export that has been read to its end, and found whole.
struct CheckedExport : ExportContents {
  /// By member.
  StringMap digests;
  /// What its parts take when their holes are left out.
  Bytes data = 0;
};

void read_parts(ArchiveReader& reader, const Path& file, CheckedExport& checked, const TransferProgress& progress) {
  const Bytes total = std::filesystem::file_size(file);
  for (const auto& part : checked.parts) {
    if (reader.next() != part.name) throw damaged_export(file, "it lacks the part " + part.name);
    Hasher hasher;
    reader.read([&](std::string_view chunk) {
      hasher.update(chunk);
      if (chunk.find_first_not_of('\0') != std::string_view::npos) checked.data += chunk.size();
      progress(reader.input_consumed(), total);
    });
    checked.digests[part.name] = hasher.hex();
  }
  const auto listed = reader.next() == digests_member ? reader.text(largest_listing) : std::nullopt;
  if (nlohmann::json::parse(listed.value_or(""), nullptr, false) != nlohmann::json(checked.digests) || reader.next())
    throw damaged_export(file, "its parts do not have their checksums");
}

CheckedExport check_export(const Path& file, const TransferProgress& progress) {
  std::optional<ArchiveReader> reader;
  std::optional<std::string> text;
  try {
    if (reader.emplace(file, ArchiveReader::Content::tar_or_file).next() == contents_member)
      text = reader->text(largest_listing);
  } catch (const Error& error) {
    throw damaged_export(file, error.message);
  }
  if (!text) throw Error(file.string() + " is not an exported snapshot", "`k8slab snapshot export` makes one.");
  CheckedExport checked{parse_contents(*text, file), {{contents_member, sha256(*text)}}};
  try {
    read_parts(*reader, file, checked, progress);
  } catch (const Damaged&) {
    throw;
  } catch (const Error& error) {
    throw damaged_export(file, error.message);
  }
  return checked;
}

/// The volume of each part. No two bakes give the same bytes, so shared ones become layers, named by their content.
StringMap volumes_for(const CheckedExport& checked, const SnapshotStore& store) {
  StringMap volumes{{"", ""}};
  for (const auto& part : checked.parts | std::views::reverse) {
    volumes[part.name] =
        part.is_shared ? layer_volume(checked.digests.at(part.name) + volumes.at(part.backing), format_of(part.name))
                       : store.volume(checked.snapshot.name, part.name);
  }
  return volumes;
}

class Unpacker {
 public:
  Unpacker(const Path& file, const CheckedExport& checked, const SnapshotStore& store)
      : file_(file),
        checked_(checked),
        hypervisor_(store.first_hypervisor()),
        pool_(*hypervisor_.pool),
        volumes_(volumes_for(checked, store)),
        reader_(file, ArchiveReader::Content::tar_or_file) {}

  void unpack(Reporter& reporter) {
    // Two imports may have layers in common.
    const HypervisorLock lock({&hypervisor_.connection}, "the imports into " + pool_.name());
    reader_.next();
    for (const auto& part : checked_.parts) {
      reader_.next();
      if (part.is_shared && has_layer(volumes_.at(part.name))) continue;
      run_transfer(reporter, part.name, "import", [&](const auto& progress) {
        pool_.write(volumes_.at(part.name), part.length, [&](const auto& sink) { send(part, sink, progress); });
      });
    }
  }

 private:
  /// What it backs is there already, so from now on it stays.
  bool has_layer(const std::string& volume) const {
    const HypervisorLock lock = lock_layers(hypervisor_.connection, pool_);
    return pool_.has_whole(volume);
  }

  void send(const Part& part, const ChunkSink& sink, const TransferProgress& progress) {
    Hasher hasher;
    Bytes done = 0;
    reader_.read([&](std::string_view chunk) {
      hasher.update(chunk);
      std::string start;
      if (done == 0 && !part.backing.empty()) {
        if (!set_backing_file(start.assign(chunk), pool_.folder() / volumes_.at(part.backing)))
          throw damaged_export(file_, part.name + " is not an overlay");
        chunk = start;
      }
      sink(chunk);
      progress(done += chunk.size(), part.length);
    });
    if (hasher.hex() != checked_.digests.at(part.name))
      throw Error(file_.string() + " was changed while it was read", "Run the command again.");
  }

  const Path& file_;
  const CheckedExport& checked_;
  const Hypervisor& hypervisor_;
  const Pool& pool_;
  StringMap volumes_;
  ArchiveReader reader_;
};

/// Volumes carry no mark, so where the cluster itself is not there, a network that never starts carries it.
void find_or_make_holder(Hypervisor& hypervisor, const std::string& cluster, const std::string& saved_id) {
  const auto marks = hypervisor.marks_of(cluster);
  if (marks.empty()) {
    const std::string name = cluster + ".snapshots";
    const Mark mark{.cluster = cluster,
                    .id = random_digits(16),
                    .pool = Pool(hypervisor.connection, hypervisor.host.pool).name(),
                    .facts = {{"network", name}, {imported_fact, "true"}}};
    define_network(hypervisor.connection, name, segment_xml(name, 0, mark));
    hypervisor.look();
  } else if (!marks.front().is_imported() && marks.front().id != saved_id) {
    throw Error(fmt::format("a cluster named {} exists, and this is not a snapshot of it", cluster),
                "Nothing was changed. Import it under another cluster's name, with --name.");
  }
}

void check_room_for(Bytes needed, const Pool& pool) {
  if (needed <= pool.available()) return;
  throw Error(fmt::format("the snapshot needs {} in the pool {}, which has {} free", format_size(needed), pool.name(),
                          format_size(pool.available())),
              "Free some space there, as with `k8slab images prune`, or name another pool with --pool.");
}

bool is_same_save(const Snapshot& one, const Snapshot& other) {
  return one.saved == other.saved && marks_in(one) == marks_in(other);
}

}  // namespace

Imported import_snapshot(const Host& host, const Path& file, const std::string& cluster, Reporter& reporter) {
  CheckedExport checked;
  run_transfer(reporter, file.filename(), "check", [&](const auto& it) { checked = check_export(file, it); });
  Snapshot& snapshot = checked.snapshot;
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
  const Pool& pool = *store.first_hypervisor().pool;
  try {
    store.remove(snapshot.name);
    check_room_for(checked.data, pool);
    Unpacker(file, checked, store).unpack(reporter);
    snapshot.seals.clear();
    for (const auto& domain : snapshot.domains()) seal_volumes(store, snapshot, pool, domain);
    store.write(snapshot);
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
