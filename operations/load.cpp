#include "operations/load.h"

#include <fmt/format.h>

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

/// Each way returns false if the node had the images already. It ends with a `sync`, since a test may cut the power
/// next.
struct Loading {
  const ExistingCluster& cluster;
  const Path& archive;
  const SavedImages& images;
  Deadlines deadline;

  bool over_ssh(const Instance& instance, const TransferProgress& progress) const {
    SshSession session = cluster.log_in(instance, deadline(20s));
    if (has_all(targets_in(ctr_images(session, {"list"}, deadline(1min))), images)) return false;
    ctr_images(session, {"import", "-"}, deadline(15min),
               [&](const ChunkSink& sink) { send_archive(archive, sink, progress); });
    session.run("sync", deadline(2min));
    return true;
  }

  bool through_talos(const Instance& instance, const TransferProgress& progress) const {
    const TalosClient talos = cluster.talos(instance, deadline(1min));
    if (const std::string release = talos.version(); Version::parse(release) < talos_with_image_import) {
      throw Error(fmt::format("Talos {} takes no images through its API", release),
                  "Raise talos.version to 1.13, or push them to the registry that `registry: true` gives the cluster.");
    }
    if (has_all(talos.images(ImageStore::pods), images)) return false;
    cluster.talos(instance, deadline(15min)).import_images(ImageStore::pods, archive, progress);
    talos.run({"sync"});
    return true;
  }
};

}  // namespace

Loaded load_images(const ExistingCluster& cluster, const Path& archive, std::optional<Duration> timeout,
                   Reporter& reporter) {
  const SavedImages images = read_saved_images(archive);
  const Loading loading{cluster, archive, images, cluster.deadlines(timeout)};
  Loaded result;
  for (const auto& [name, ids] : images) result.images.push_back(name);
  std::mutex mutex;
  for_each_parallel(cluster.instances, [&](const Instance& instance) {
    if (!instance.guest.in_kubernetes()) return;
    run_transfer(reporter, instance.guest.name, "load " + join(result.images, ", "), [&](const auto& progress) {
      if (instance.power != Power::running)
        throw Error("it is " + to_string(instance.power), "`k8slab start` starts it.");
      const bool is_new =
          cluster.traits().has_ssh ? loading.over_ssh(instance, progress) : loading.through_talos(instance, progress);
      const std::scoped_lock lock(mutex);
      (is_new ? result.loaded : result.skipped).push_back(instance.guest.name);
    });
  });
  std::ranges::sort(result.loaded);
  std::ranges::sort(result.skipped);
  return result;
}

}  // namespace k8slab
