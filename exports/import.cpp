#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "clones/origin.h"
#include "core/archive.h"
#include "core/digest.h"
#include "core/folders.h"
#include "core/tasks.h"
#include "exports/export_format.h"
#include "exports/travel.h"
#include "snapshots/volume_checks.h"
#include "state/layers.h"
#include "state/room.h"
#include "virt/backing_header.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using Part = ExportContents::Part;

constexpr Bytes largest_listing = 16 * MiB;

/// An export is read twice, so one that comes through a pipe is first copied to a file that has no name.
class ExportFile {
 public:
  ExportFile(const Path& given, Reporter& reporter)
      : name(is_standard_stream(given) ? "standard input" : given), path(given) {
    if (!is_standard_stream(given) && !std::filesystem::is_other(given)) return;
    File source(is_standard_stream(given) ? "/dev/stdin" : given, O_RDONLY);
    const TemporaryFolder folder(cache_folder());
    File& copy = copy_.emplace(folder.path() / "export", O_WRONLY | O_CREAT);
    std::filesystem::remove_all(folder.path());
    path = "/proc/self/fd/" + std::to_string(copy.descriptor());
    run_transfer(reporter, name, "read", [&](const auto& progress) {
      Bytes done = 0;
      source.read([&](std::string_view chunk) {
        copy.write(chunk);
        progress(done += chunk.size(), 0);
      });
    });
  }

  Damaged damaged(const std::string& reason) const {
    return damaged_export(name, replace_all(reason, path.string(), name.string()));
  }

  /// For messages.
  Path name;
  Path path;

 private:
  std::optional<File> copy_;
};

/// An export that has been read to its end, and found whole.
struct CheckedExport : ExportContents {
  /// By member.
  StringMap digests;
  /// The most that its parts take in a pool, where long gaps are holes.
  Bytes data = 0;
};

void read_parts(ArchiveReader& reader, const ExportFile& file, CheckedExport& checked,
                const TransferProgress& progress) {
  const Bytes total = std::filesystem::file_size(file.path);
  for (const auto& part : checked.parts) {
    if (reader.next() != part.name) throw file.damaged("it lacks the part " + part.name);
    Hasher hasher;
    Bytes gap = 0;
    reader.read([&](std::string_view chunk) {
      hasher.update(chunk);
      gap = chunk.find_first_not_of('\0') == std::string_view::npos ? gap + chunk.size() : 0;
      if (gap <= longest_gap) checked.data += chunk.size();
      progress(reader.input_consumed(), total);
    });
    checked.digests[part.name] = hasher.hex();
  }
  const auto listed = reader.next() == digests_member ? reader.text(largest_listing) : std::nullopt;
  if (nlohmann::json::parse(listed.value_or(""), nullptr, false) != nlohmann::json(checked.digests) || reader.next())
    throw file.damaged("its parts do not have their checksums");
}

CheckedExport check_export(const ExportFile& file, const TransferProgress& progress) {
  std::optional<ArchiveReader> reader;
  std::optional<std::string> text;
  try {
    if (reader.emplace(file.path, ArchiveReader::Content::tar_or_file).next() == contents_member)
      text = reader->text(largest_listing);
  } catch (const Error& error) {
    throw file.damaged(error.message);
  }
  if (!text) throw Error(file.name.string() + " is not an exported snapshot", "`k8slab snapshot export` makes one.");
  CheckedExport checked{parse_contents(*text, file.name), {{contents_member, sha256(*text)}}};
  try {
    read_parts(*reader, file, checked, progress);
  } catch (const Damaged&) {
    throw;
  } catch (const Error& error) {
    throw file.damaged(error.message);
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
  Unpacker(const ExportFile& file, const CheckedExport& checked, const SnapshotStore& store)
      : file_(file),
        checked_(checked),
        hypervisor_(store.first_hypervisor()),
        pool_(*hypervisor_.pool),
        volumes_(volumes_for(checked, store)),
        reader_(file.path, ArchiveReader::Content::tar_or_file) {}

  void unpack(Reporter& reporter) {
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
          throw file_.damaged(part.name + " is not an overlay");
        chunk = start;
      }
      sink(chunk);
      progress(done += chunk.size(), part.length);
    });
    if (hasher.hex() != checked_.digests.at(part.name))
      throw Error(file_.name.string() + " was changed while it was read", "Run the command again.");
  }

  const ExportFile& file_;
  const CheckedExport& checked_;
  const Hypervisor& hypervisor_;
  const Pool& pool_;
  StringMap volumes_;
  ArchiveReader reader_;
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
  const ExportFile file(given, reporter);
  CheckedExport checked;
  run_transfer(reporter, file.name.filename(), "check", [&](const auto& it) { checked = check_export(file, it); });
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
  try {
    // It also keeps apart two imports that have layers in common.
    const auto room = lock_room(hypervisors, reporter);
    store.remove(snapshot.name);
    expect_room(*store.first_hypervisor().pool, checked.data, "the snapshot " + snapshot.name);
    Unpacker(file, checked, store).unpack(reporter);
    store.refresh();
    seal_volumes(store, snapshot, "Save the snapshot anew, and export that.");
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
