#include "operations/load.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "core/folders.h"
#include "operations/image_archive.h"

namespace k8slab {
namespace {

/// No image's name starts like a path, and none is likely to end like an archive.
bool means_a_file(const std::string& text) {
  const std::string ending = Path(text).extension();
  return text.empty() || text.find_first_of("./~-") == 0 || std::filesystem::exists(text) ||
         std::ranges::count(Strings{".tar", ".tgz", ".gz", ".xz", ".zst", ".bz2"}, ending) > 0;
}

/// The mirrors and logins of the cluster's file, if that is at hand; else only K8SLAB_MIRRORS.
Cluster settings_for(Options options, const std::string& name) {
  if (!std::filesystem::is_regular_file(options.cluster)) options.cluster = default_file;
  if (std::filesystem::is_regular_file(options.cluster)) {
    if (const ClusterFile file = select_file(options); identify(file).name == name) return resolve(file);
  }
  return resolve({.path = default_file, .text = "name: lab", .ignore_lock = true});
}

}  // namespace

int load_command(const Options& options, Reporter& reporter) {
  const bool is_file = means_a_file(options.archive);
  if (is_file && !std::filesystem::is_regular_file(options.archive))
    throw UsageError("there is no file " + options.archive, "Name an archive from `docker save`, or an image.");
  const ExistingCluster cluster(select_cluster(options));
  Path archive = options.archive;
  std::optional<TemporaryFolder> scratch;
  if (!is_file) {
    Fetcher fetcher(Cache(cache_folder()), settings_for(options, cluster.folder.cluster()),
                    cluster.hypervisors.front().connection.platform().arch, reporter);
    archive = archive_of_image(options.archive, scratch.emplace().path(), fetcher);
  }
  const auto [images, loaded, skipped] = load_images(cluster, archive, options.timeout, reporter);
  print_result(options.json, {{"images", images}, {"loaded", loaded}, {"skipped", skipped}},
               fmt::format("loaded {} on {}; {} already had it", join(images, ", "), counted(loaded.size(), "node"),
                           skipped.size()));
  return 0;
}

}  // namespace k8slab
