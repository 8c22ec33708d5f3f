#include <unistd.h>

#include <algorithm>

#include "clones/origin.h"
#include "core/archive.h"
#include "core/digest.h"
#include "exports/export_format.h"
#include "exports/travel.h"
#include "snapshots/memory.h"
#include "snapshots/passwords.h"
#include "snapshots/volume_checks.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Each before the one that backs it, so that an import never has a layer which nothing needs.
std::vector<ExportContents::Part> parts_of(const SnapshotStore& store, const Snapshot& snapshot,
                                           const Hypervisor& hypervisor) {
  const Pool& pool = *hypervisor.pool;
  std::vector<ExportContents::Part> parts;
  const auto add = [&](const std::string& name, const std::string& volume) {
    parts.push_back(
        {name, pool.length(volume), is_qcow2(volume) ? pool.backing_of(volume).filename() : "", name == volume});
  };
  // By how many volumes lie beneath each.
  std::set<std::pair<std::size_t, std::string>, std::greater<>> shared;
  for (const auto& [domain, machine] : snapshot.machines) {
    parts.push_back({memory_volume_of(domain), SavedMemory(store, snapshot, domain, hypervisor).whole_length()});
    for (const auto& disk : machine.disks) {
      add(disk, store.volume(snapshot.name, disk));
      const Strings chain = backing_chain(pool, store.volume(snapshot.name, disk));
      for (std::size_t index = 0; index < chain.size(); ++index) shared.emplace(chain.size() - index, chain[index]);
    }
  }
  for (const auto& [depth, volume] : shared) add(volume, volume);
  return parts;
}

void add_part(const SnapshotStore& store, const Snapshot& snapshot, const ExportContents::Part& part,
              ArchiveWriter& archive, ExportSummary& summary, const TransferProgress& progress) {
  const Hypervisor& hypervisor = store.first_hypervisor();
  const std::string volume = part.is_shared ? part.name : store.volume(snapshot.name, part.name);
  const std::string domain = split(part.name, '.').front();
  const bool is_memory = part.name == memory_volume_of(domain);
  PartTally tally;
  Bytes done = 0;
  archive.add_stream(part.name, part.length, [&](const ChunkSink& sink) {
    const auto pass_on = [&](std::string_view chunk) {
      tally.add(chunk);
      sink(chunk);
      progress(done += chunk.size(), part.length);
    };
    if (is_memory) return SavedMemory(store, snapshot, domain, hypervisor).read_whole(pass_on);
    hypervisor.pool->download(volume, pass_on);
  });
  tally.add_to(summary, part.name);
  if (!part.is_shared && !is_memory) check_saved_digest(snapshot, volume, summary.digests.at(part.name));
}

}  // namespace

Bytes export_snapshot(const Target& target, const std::string& name, const Path& file, Passwords passwords,
                      Reporter& reporter) {
  const ClusterFolder folder(target.name);
  Hypervisors hypervisors = connect_to(target.hosts);
  const ClusterLock lock(folder, hypervisors, reporter);
  const SnapshotStore store(hypervisors, folder);
  const Snapshot snapshot = store.read(name);
  ExportContents contents{snapshot};
  for (auto& [domain, machine] : contents.snapshot.machines) machine.pages.reset();
  const Origin origin = cloneable_origin(snapshot);
  if (target.name.starts_with(cache_prefix)) contents.snapshot.cluster = origin.owner;
  if (passwords == Passwords::refuse && may_hold_passwords(snapshot.journal, snapshot.heritage->cluster)) {
    throw Error(
        "the snapshot " + name + " may hold passwords that its nodes were given for `logins`, `proxy` or `mirrors`",
        "Whoever gets the file could read them. Add --with-passwords to export it all the same, or make the "
        "cluster anew without them.");
  }
  const Hypervisor& hypervisor = store.first_hypervisor();
  const Pool& pool = *hypervisor.pool;
  check_saved_volumes(store, snapshot, pool, snapshot.domains());
  contents.parts = parts_of(store, snapshot, hypervisor);

  Bytes size = 0;
  const auto write = [&](int descriptor) {
    const Path shown = is_standard_stream(file) ? "standard output" : file;
    auto archive = ArchiveWriter::tar_zstd(shown, descriptor);
    const std::string text = contents_text(contents);
    archive.add_text(contents_member, text);
    ExportSummary summary{{{contents_member, sha256(text)}}};
    for (const auto& part : contents.parts) {
      run_transfer(reporter, part.name, "export",
                   [&](const auto& progress) { add_part(store, snapshot, part, archive, summary, progress); });
    }
    archive.add_text(digests_member, Json(summary.digests).dump());
    archive.finish();
    const std::string frame = summary_frame(summary);
    File(descriptor, shown).write(frame);
    size = archive.output_size() + frame.size();
  };
  if (is_standard_stream(file)) {
    write(STDOUT_FILENO);
  } else {
    replace_large_file(file, write);
  }
  return size;
}

}  // namespace k8slab
