#include "addons/chart_folder.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "core/digest.h"
#include "core/go_yaml.h"
#include "core/log.h"
#include "images/download.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

/// The names in .helmignore, so that a chart at the top of a project is not read with all of it. Helm applies the rest.
Strings ignored_names(const Path& folder) {
  Strings names{".git"};
  if (!fs::exists(folder / ".helmignore")) return names;
  for (const auto& line : split(read_file(folder / ".helmignore"), '\n')) {
    if (trim(line).starts_with('!')) return {".git"};
    names.push_back(trim(line));
  }
  return names;
}

/// Relative to the folder, and sorted.
std::vector<Path> chart_files(const Path& folder) {
  const Strings ignored = ignored_names(folder);
  std::vector<Path> files;
  for (auto it = fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink);
       it != fs::end(it); ++it) {
    const std::string name = it->path().filename();
    // Helm must get this file, also if it lists itself.
    const bool is_ignored =
        it->path() != folder / ".helmignore" && std::ranges::any_of(ignored, [&](const std::string& pattern) {
          return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 || (it->is_directory() && pattern == name + "/");
        });
    if (is_ignored) it.disable_recursion_pending();
    if (!is_ignored && it->is_regular_file()) files.push_back(it->path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return files;
}

/// A chart of apiVersion v1 has them in the `older` file.
Json dependencies_in(const Path& newer, const Path& older) {
  const Path& file = fs::exists(older) ? older : newer;
  const auto documents = parse_go_yaml(fs::exists(file) ? read_file(file) : "", file);
  return documents.empty() ? Json() : field_at(to_tree(documents.front(), file), "/dependencies");
}

/// Throws if it is there only in other versions than an exact `version`, since Helm would install one of those.
bool is_in_charts_folder(const Path& folder, const std::string& name, const std::string& version) {
  if (fs::exists(folder / "charts" / name)) return true;
  Path stale;
  std::error_code absent;
  for (const auto& listed : fs::directory_iterator(folder / "charts", absent)) {
    const Path& entry = listed.path();
    if (!entry.filename().string().starts_with(name + "-") || entry.extension() != ".tgz") continue;
    const std::string found = entry.stem().string().substr(name.size() + 1);
    if (!is_exact_chart_version(found)) continue;
    if (!is_exact_chart_version(version) || is_same_chart_version(found, version)) return true;
    stale = entry;
  }
  if (stale.empty()) return false;
  throw UsageError(fmt::format("the chart asks for {} {}, and has {}", name, version, stale.string()),
                   "Delete that archive, and k8slab fetches the right one.");
}

/// A dependency is never a local archive.
bool is_local(const Chart& dependency) {
  return !dependency.source.is_url();
}

/// What `helm dependency build` would fetch, at the versions of Chart.lock.
std::vector<Chart> missing_dependencies(const Path& folder) {
  const Json locked = dependencies_in(folder / "Chart.lock", folder / "requirements.lock");
  std::vector<Chart> missing;
  for (const auto& entry : dependencies_in(folder / "Chart.yaml", folder / "requirements.yaml")) {
    const std::string name = text_at(entry, "/name");
    std::string repository = text_at(entry, "/repository");
    while (repository.ends_with('/')) repository.pop_back();
    Chart chart{.source = {name}, .version = text_at(entry, "/version")};
    for (const auto& pin : locked) {
      if (text_at(pin, "/name") == name && !is_exact_chart_version(chart.version))
        chart.version = text_at(pin, "/version");
    }
    if (repository.empty() || is_in_charts_folder(folder, name, chart.version)) continue;
    if (repository.starts_with("file://")) {
      chart.source.location = fs::weakly_canonical(folder / repository.substr(std::string_view("file://").size()));
    } else if (!contains(repository, "://") || !is_exact_chart_version(chart.version)) {
      throw UsageError(
          fmt::format("{} depends on {}, but gives no exact version and repository URL for it", folder.string(), name),
          "Write both into its Chart.yaml, or run `helm dependency update` there.");
    } else if (repository.starts_with("oci://")) {
      chart.source.location = repository + "/" + name;
    } else {
      chart.repository = repository;
    }
    missing.push_back(chart);
  }
  return missing;
}

std::string digest_below(const Path& folder, std::vector<Path> dependants) {
  if (std::ranges::count(dependants, folder) > 0)
    throw UsageError("the chart in " + folder.string() + " depends on itself");
  if (!fs::exists(folder / "Chart.yaml")) throw UsageError("there is no Chart.yaml in " + folder.string());
  dependants.push_back(folder);
  Strings lines;
  for (const auto& file : chart_files(folder)) lines.push_back(hash_file(folder / file) + " " + file.string());
  for (const auto& dependency : missing_dependencies(folder)) {
    if (is_local(dependency)) lines.push_back(digest_below(dependency.source.location, dependants));
  }
  return sha256(join(lines, "\n"));
}

struct EditedMeanwhile : std::exception {};

/// Throws `EditedMeanwhile` unless the folder still has this digest once it is copied.
Path package_as_of(const std::string& digest, const Path& folder, const Helm& helm, Fetcher& fetcher) {
  std::string recipe = "chart " + digest;
  // By the archive's name in the cache, so that two aliases of one chart bring it once.
  std::map<std::string, Path> archives;
  for (const auto& dependency : missing_dependencies(folder)) {
    const Path archive = is_local(dependency) ? package_chart_folder(dependency.source.location, helm, fetcher).path
                                              : fetcher.chart(dependency).path;
    archives[archive.filename().string() + ".tgz"] = archive;
    recipe += " " + archive.filename().string();
  }
  return fetcher.cache().derive(recipe, [&](const Path& result) {
    const Path copy = result.parent_path() / "chart";
    const auto add = [&](const Path& from, const Path& name) {
      fs::create_directories((copy / name).parent_path());
      fs::copy_file(from, copy / name);
    };
    for (const auto& file : chart_files(folder)) add(folder / file, file);
    for (const auto& [name, archive] : archives) add(archive, Path("charts") / name);
    if (chart_folder_digest(folder) != digest) throw EditedMeanwhile();
    helm.package(copy, result);
  });
}

}  // namespace

std::string chart_folder_digest(const Path& folder) {
  return digest_below(folder, {});
}

Blob package_chart_folder(const Path& folder, const Helm& helm, Fetcher& fetcher) {
  while (true) {
    const std::string digest = chart_folder_digest(folder);
    try {
      return {package_as_of(digest, folder, helm, fetcher), digest};
    } catch (const EditedMeanwhile&) {
      log_debug(folder.string() + " was edited while it was read");
    }
  }
}

}  // namespace k8slab
