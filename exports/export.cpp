#include <unistd.h>

#include <algorithm>

#include "clones/origin.h"
#include "core/archive.h"
#include "core/digest.h"
#include "exports/export_format.h"
#include "exports/travel.h"
#include "snapshots/passwords.h"
#include "snapshots/volume_checks.h"
#include "virt/saved_memory.h"
#include "virt/volume_checks.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Each before the one that backs it, so that an import never has a layer which nothing needs.
std::vector<ExportContents::Part> parts_of(const SnapshotStore& store, const Snapshot& snapshot, const Pool& pool) {
  std::vector<ExportContents::Part> parts;
  const auto add = [&](const std::string& name, const std::string& volume) {
    parts.push_back(
        {name, pool.length(volume), is_disk(volume) ? pool.backing_of(volume).filename() : "", name == volume});
  };
  // By how many volumes lie beneath each.
  std::set<std::pair<std::size_t, std::string>, std::greater<>> shared;
  for (const auto& [domain, machine] : snapshot.machines) {
    add(memory_volume_of(domain), store.memory_volume(snapshot.name, domain));
    for (const auto& disk : machine.disks) {
      add(disk, store.volume(snapshot.name, disk));
      const Strings chain = backing_chain(pool, store.volume(snapshot.name, disk));
      for (std::size_t index = 0; index < chain.size(); ++index) shared.emplace(chain.size() - index, chain[index]);
    }
  }
  for (const auto& [depth, volume] : shared) add(volume, volume);
  return parts;
}

}  // namespace

Bytes export_snapshot(const Target& target, const std::string& name, const Path& file, Passwords passwords,
                      Reporter& reporter) {
  const ClusterFolder folder(target.name);
  Hypervisors hypervisors = connect_to(target.hosts);
  const ClusterLock lock(folder, hypervisors, reporter);
  const SnapshotStore store(hypervisors, folder);
  ExportContents contents{store.read(name)};
  const Snapshot& snapshot = contents.snapshot;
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
  contents.parts = parts_of(store, snapshot, pool);

  Bytes size = 0;
  const auto write = [&](int descriptor) {
    auto archive = ArchiveWriter::tar_zstd(is_standard_stream(file) ? "standard output" : file, descriptor);
    const std::string text = contents_text(contents);
    archive.add_text(contents_member, text);
    Json digests{{contents_member, sha256(text)}};
    for (const auto& part : contents.parts) {
      const std::string volume = part.is_shared ? part.name : store.volume(name, part.name);
      const HypervisorLock unchanged = lock_memory(hypervisor.connection, volume);
      Hasher hasher;
      Bytes done = 0;
      run_transfer(reporter, part.name, "export", [&](const auto& progress) {
        archive.add_stream(part.name, part.length, [&](const ChunkSink& sink) {
          pool.download(volume, [&](std::string_view chunk) {
            hasher.update(chunk);
            sink(chunk);
            progress(done += chunk.size(), part.length);
          });
        });
      });
      digests[part.name] = hasher.hex();
      if (!part.is_shared && !part.name.ends_with(memory_volume_of("")))
        check_saved_digest(snapshot, volume, digests[part.name]);
    }
    archive.add_text(digests_member, digests.dump());
    archive.finish();
    size = archive.output_size();
  };
  if (is_standard_stream(file)) {
    write(STDOUT_FILENO);
  } else {
    replace_large_file(file, write);
  }
  return size;
}

}  // namespace k8slab
