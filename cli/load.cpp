#include "nodes/load.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "core/folders.h"
#include "images/image_archive.h"

namespace k8slab {
namespace {

struct LoadArguments : ChangeArguments {
  std::string archive;
  std::optional<Duration> timeout;
};

/// No image's name starts like a path, and none is likely to end like an archive.
bool means_a_file(const std::string& text) {
  const std::string ending = Path(text).extension();
  return text.find_first_of("./~-") == 0 || std::filesystem::exists(text) ||
         std::ranges::count(Strings{".tar", ".tgz", ".gz", ".xz", ".zst", ".bz2"}, ending) > 0;
}

/// The file that is named, or else a cluster.yaml that is this cluster's.
std::optional<ClusterFile> file_at_hand(ClusterArguments arguments, const std::string& name) {
  if (!std::filesystem::is_regular_file(arguments.cluster)) arguments.cluster = default_file;
  if (!std::filesystem::is_regular_file(arguments.cluster)) return std::nullopt;
  const ClusterFile file = select_file(arguments);
  return identify(file).name == name ? std::optional(file) : std::nullopt;
}

int load_command(const LoadArguments& arguments, Reporter& reporter) {
  const bool is_file = means_a_file(arguments.archive);
  if (is_file && !std::filesystem::is_regular_file(arguments.archive))
    throw UsageError("there is no file " + arguments.archive, "Name an archive from `docker save`, or an image.");
  // Beside a cluster's name, the variables are for the file that has its mirrors and logins.
  ChangeArguments selecting = arguments;
  if (!is_file && file_at_hand(arguments, lower(arguments.cluster))) selecting.variables.clear();
  const Selection selection = selection_of(selecting);
  confirm_selection(selection, arguments);
  const ExistingCluster cluster(selection.target);
  Path archive = arguments.archive;
  std::optional<TemporaryFolder> scratch;
  if (!is_file) {
    const auto file = selection.file ? selection.file : file_at_hand(arguments, selection.target.name);
    // With no file, only K8SLAB_MIRRORS counts.
    const Cluster settings =
        resolve(file.value_or(ClusterFile{.path = default_file, .text = "name: lab", .ignore_lock = true}));
    Fetcher fetcher(Cache(cache_folder()), settings, cluster.hypervisors.front().connection.platform().arch, reporter);
    archive = archive_of_image(arguments.archive, scratch.emplace().path(), fetcher);
  }
  const auto [images, loaded, skipped] = load_images(cluster, archive, arguments.timeout, reporter);
  print_result(arguments.json, {{"images", images}, {"loaded", loaded}, {"skipped", skipped}},
               fmt::format("loaded {} on {}; {} already had it", join(images, ", "), counted(loaded.size(), "node"),
                           skipped.size()));
  return 0;
}

}  // namespace

void add_load_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("load", "Put an image, or those of an archive, on every node", load_command, "app:dev");
  command.required("ARCHIVE", arguments.archive,
                   "From `docker save` or in OCI's layout; or the name of an image in Docker, Podman or a registry");
  take_cluster(command, arguments);
  command.timeout(arguments.timeout);
  take_yes(command, arguments);
}

}  // namespace k8slab
