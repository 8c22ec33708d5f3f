#include "nodes/load.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "core/archive.h"
#include "core/folders.h"
#include "images/image_archive.h"

namespace k8slab {
namespace {

struct LoadArguments : ChangeArguments {
  /// Archives and images, and perhaps a cluster after them.
  Strings words;
  std::optional<Duration> timeout;
};

bool ends_like_an_archive(const Path& name) {
  return std::ranges::count(Strings{".tar", ".tgz", ".gz", ".xz", ".zst", ".bz2"}, name.extension().string()) > 0;
}

/// No image's name starts like a path, and none is likely to end like an archive.
bool means_a_file(const std::string& text) {
  return text.find_first_of("./~-") == 0 || std::filesystem::exists(text) || ends_like_an_archive(text);
}

/// A bare word is a cluster's name, so an image in the last place needs its tag or its registry.
bool means_a_cluster(const std::string& text) {
  if (ends_like_an_archive(text)) return false;
  if (!std::filesystem::is_regular_file(text))
    return text.find_first_of(":@/") == std::string::npos || text.ends_with(".yaml") || text.ends_with(".yml");
  ArchiveReader reader(text, ArchiveReader::Content::tar_or_file);
  reader.next();
  return !reader.is_tar();
}

/// The file that is named, or else a cluster.yaml that is this cluster's.
std::optional<ClusterFile> file_at_hand(ClusterArguments arguments, const std::string& name) {
  if (!std::filesystem::is_regular_file(arguments.cluster)) arguments.cluster = default_file;
  if (!std::filesystem::is_regular_file(arguments.cluster)) return std::nullopt;
  const ClusterFile file = select_file(arguments);
  return identify(file).name == name ? std::optional(file) : std::nullopt;
}

LoadArguments with_cluster_apart(LoadArguments arguments) {
  if (arguments.cluster.empty() && arguments.words.size() > 1 && means_a_cluster(arguments.words.back())) {
    arguments.cluster = arguments.words.back();
    arguments.words.pop_back();
  }
  for (const auto& word : arguments.words) {
    if (means_a_file(word) && !std::filesystem::is_regular_file(word))
      throw UsageError("there is no file " + word, "Name an archive from `docker save`, or an image.");
  }
  return arguments;
}

int load_command(const LoadArguments& typed, Reporter& reporter) {
  const LoadArguments arguments = with_cluster_apart(typed);
  const bool has_names = !std::ranges::all_of(arguments.words, means_a_file);
  // Beside a cluster's name, the variables are for the file that has its mirrors and logins.
  ChangeArguments selecting = arguments;
  if (has_names && file_at_hand(arguments, lower(arguments.cluster))) selecting.variables.clear();
  const Selection selection = selection_of(selecting);
  confirm_selection(selection, arguments);
  const ExistingCluster cluster(selection.target);
  std::vector<Path> archives(arguments.words.begin(), arguments.words.end());
  std::list<TemporaryFolder> scratch;
  if (has_names) {
    const auto file = selection.file ? selection.file : file_at_hand(arguments, selection.target.name);
    // With no file, only K8SLAB_MIRRORS counts.
    const Cluster settings =
        resolve(file.value_or(ClusterFile{.path = default_file, .text = "name: lab", .ignore_lock = true}));
    Fetcher fetcher(Cache(cache_folder()), settings, cluster.hypervisors.front().connection.platform().arch, reporter);
    for (auto& archive : archives) {
      if (!means_a_file(archive)) archive = archive_of_image(archive, scratch.emplace_back().path(), fetcher);
    }
  }
  Strings images;
  std::set<std::string> loaded;
  std::set<std::string> skipped;
  for (const auto& archive : archives) {
    const Loaded one = load_images(cluster, archive, arguments.timeout, reporter);
    images.insert(images.end(), one.images.begin(), one.images.end());
    loaded.insert(one.loaded.begin(), one.loaded.end());
    skipped.insert(one.skipped.begin(), one.skipped.end());
  }
  std::erase_if(skipped, [&](const std::string& node) { return loaded.contains(node); });
  print_result(arguments.json, {{"images", images}, {"loaded", loaded}, {"skipped", skipped}},
               fmt::format("loaded {} on {}; {} already had it", join(images, ", "), counted(loaded.size(), "node"),
                           skipped.size()));
  return 0;
}

}  // namespace

void add_load_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("load", "Put images, or those of archives, on every node", load_command, "app:dev worker:dev");
  command
      .optional("ARCHIVE", arguments.words,
                "From `docker save` or in OCI's layout; or the name of an image in Docker, Podman or a registry. A "
                "cluster's file or name may follow the last")
      ->required();
  take_cluster_option(command, arguments);
  command.timeout(arguments.timeout);
  take_yes(command, arguments);
}

}  // namespace k8slab
