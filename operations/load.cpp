#include "operations/load.h"

#include <algorithm>

#include "core/archive.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

std::string ctr_images(SshSession& session, Strings command, Duration timeout, const SshSession::Input& input = {}) {
  command.insert(command.begin(), {"ctr", "--namespace", "k8s.io", "images"});
  auto result = session.run_as_root(command, timeout, input);
  if (result.exit_code != 0)
    throw Error("containerd refused", "`k8slab up` finishes a node that is not ready.", tail(result.output));
  return std::move(result.output);
}

/// Decompressed here, which is quicker than on each node.
void send_archive(const Path& archive, const ChunkSink& sink, const TransferProgress& progress) {
  const Bytes total = std::filesystem::file_size(archive);
  ArchiveReader reader(archive, ArchiveReader::Content::file);
  reader.next();
  reader.read([&](std::string_view chunk) {
    sink(chunk);
    progress(reader.input_consumed(), total);
  });
}

}  // namespace

Loaded load_images(const ExistingCluster& cluster, const Path& archive, std::optional<Duration> timeout,
                   Reporter& reporter) {
  const SavedImages images = read_saved_images(archive);
  if (!cluster.traits().has_ssh)
    throw Error("Talos has no SSH to load images through",
                "Push them to the registry that `registry: true` gives the cluster.");
  const Deadlines deadline = cluster.deadlines(timeout);
  Loaded result;
  for (const auto& [name, ids] : images) result.images.push_back(name);
  std::mutex mutex;
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    if (!instance.guest.in_kubernetes()) return;
    run_transfer(reporter, instance.guest.name, "load " + join(result.images, ", "), [&](const auto& progress) {
      if (instance.power != Power::running)
        throw Error("it is " + to_string(instance.power), "`k8slab start` starts it.");
      SshSession session = cluster.log_in(instance, deadline(20s));
      const bool has_them = lists_all(ctr_images(session, {"list"}, deadline(1min)), images);
      if (!has_them) {
        ctr_images(session, {"import", "-"}, deadline(15min),
                   [&](const ChunkSink& sink) { send_archive(archive, sink, progress); });
        // A test may cut the node's power next.
        session.run("sync", deadline(2min));
      }
      const std::scoped_lock lock(mutex);
      (has_them ? result.skipped : result.loaded).push_back(instance.guest.name);
    });
  });
  std::ranges::sort(result.loaded);
  std::ranges::sort(result.skipped);
  return result;
}

}  // namespace k8slab
