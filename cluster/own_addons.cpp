#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <regex>
#include <utility>

#include "cluster/sections.h"
#include "core/http.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

Path without_last_slash(const Path& path) {
  return path.has_filename() ? path : path.parent_path();
}

std::string last_segment(const std::string& location) {
  return without_last_slash(printable_url(location)).filename();
}

/// As `kubectl apply -f FOLDER` has it.
std::vector<Path> manifests_in(const Path& folder) {
  std::vector<Path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string extension = lower(entry.path().extension().string());
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && (extension == ".yaml" || extension == ".yml" || extension == ".json")) files.push_back(entry);
  }
  return files;
}

/// Only the part that the user typed is a pattern; the folders above it may have brackets in their names.
std::vector<Path> files_matching(const Path& pattern) {
  std::string escaped;
  Path literal;
  for (const auto& part : pattern) {
    const bool exists = fs::exists(literal /= part);
    if (literal.has_relative_path()) escaped += '/';
    for (const char letter : part.relative_path().string())
      escaped += exists ? std::string{'\\', letter} : std::string{letter};
  }
  glob_t found{};
  glob(escaped.c_str(), 0, nullptr, &found);
  std::vector<Path> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

Manifests read_manifests(const Field& field) {
  const Field place = field["manifest"];
  const Path path = without_last_slash(place.path());
  const bool is_folder = fs::is_directory(path);
  const bool is_glob = place.text().find_first_of("*?[") != std::string::npos && !fs::exists(path);
  if (contains(place.text(), "://") || (!is_folder && !is_glob)) {
    const Source source = read_source(field, "manifest");
    return {source, {source}};
  }
  field.refuse_keys({"sha256"}, "only a single file has a digest");
  if (kustomization_file(path)) place.fail("this folder is a kustomization; write `kustomization:` for `manifest:`");
  if (fs::exists(path / "Chart.yaml")) place.fail("this folder is a Helm chart; write `chart:` for `manifest:`");
  std::vector<Path> files = is_folder ? manifests_in(path) : files_matching(path);
  std::erase_if(files, [](const Path& file) { return !fs::is_regular_file(file); });
  std::ranges::sort(files);
  if (files.empty())
    place.fail((is_folder ? "there is no .yaml, .yml or .json file in " : "no file matches ") + path.string());
  Manifests manifests{{path}};
  for (const auto& file : files) manifests.files.push_back({file});
  return manifests;
}

Kustomization read_kustomization(const Field& place) {
  Path folder = without_last_slash(place.path());
  if (kustomization_file(folder.parent_path()) == folder) folder = folder.parent_path();
  if (contains(place.text(), "://")) {
    place.fail(
        "expected a folder; to use a remote one, list its URL under `resources` in a kustomization.yaml of your own");
  } else if (!kustomization_file(folder)) {
    place.fail("there is no kustomization.yaml in " + folder.string());
  }
  return {folder};
}

void read_published_chart(const Field& field, Chart& chart) {
  const Field place = field["chart"];
  chart.source.location = place.text();
  chart.repository = field["repository"].text();
  while (chart.repository.ends_with('/')) chart.repository.pop_back();
  // Chart.yaml names a dependency in a registry in this way.
  if (lower(chart.repository).starts_with("oci://"))
    chart.source.location = std::exchange(chart.repository, "") + "/" + chart.source.location;
  if (lower(chart.source.location).starts_with("oci://")) chart.source.location.replace(0, 3, "oci");

  const Strings name_and_tag = split(last_segment(chart.source.location), ':');
  const bool has_tag = chart.is_in_registry() && name_and_tag.size() == 2;
  if (has_tag) chart.source.location.erase(chart.source.location.rfind(':'));
  if (has_tag) field.refuse_keys({"version"}, "the chart's reference has a version already");
  chart.version = field["version"].text(has_tag ? name_and_tag.back() : "");
  if (chart.version.empty()) {
    field.fail("the chart needs a `version`, so that the file gives the same cluster on every day");
  } else if (!is_exact_chart_version(chart.version)) {
    (has_tag ? place : field["version"])
        .fail(fmt::format("expected an exact version such as 6.5.0, got \"{}\"", chart.version));
  }
  field.refuse_keys({"sha256"}, "only an archive has a digest; `k8slab lock` pins this chart's");
  if (chart.is_in_registry()) {
    if (!chart.repository.empty()) field["repository"].fail("a chart in a registry has no repository");
  } else if (!is_http_url(chart.repository)) {
    field["repository"].fail("expected a URL that starts with http://, https:// or oci://");
  } else if (contains(chart.source.location, "/")) {
    place.fail(fmt::format("beside `repository`, give only the chart's name: \"{}\"", last_segment(place.text())));
  }
}

Chart read_chart(const Field& field) {
  Chart chart{.space = field["namespace"].label("default")};
  for (const auto& item : field["apiVersions"].items()) chart.api_versions.push_back(item.text());
  const Field place = field["chart"];
  if (field["repository"] || lower(place.text()).starts_with("oci://")) {
    read_published_chart(field, chart);
    return chart;
  }
  Path path = without_last_slash(place.path());
  if (path.filename() == "Chart.yaml") path = path.parent_path();
  if (!contains(place.text(), "://") && !fs::exists(path)) {
    place.fail(fmt::format("there is no file or folder {}; a published chart needs `repository` and `version`",
                           path.string()));
    return chart;
  }
  field.refuse_keys({"version"}, "an archive or a folder is of one version already");
  if (!fs::is_directory(path)) {
    chart.source = read_source(field, "chart");
    return chart;
  }
  field.refuse_keys({"sha256"}, "only an archive has a digest");
  if (!fs::exists(path / "Chart.yaml")) place.fail("there is no Chart.yaml in " + path.string());
  chart.source.location = path;
  return chart;
}

/// An archive's version is left out, so that a newer archive upgrades the same release.
std::string release_name(const Field& field, const Chart& chart) {
  constexpr std::size_t longest = 53;
  const std::string implied = lower(std::regex_replace(last_segment(chart.source.location),
                                                       std::regex(R"((-v?\d+\.\d+\.\d+.*)?\.(tgz|tar\.gz)$)"), ""));
  std::string name = field["name"].label(implied);
  if (!name.empty() && (!is_dns_label(name) || name.size() > longest)) {
    field.fail(
        fmt::format("\"{}\" cannot be a release's name; give a `name` of at most {} letters, digits and inner hyphens",
                    name, longest));
  }
  return name;
}

}  // namespace

std::vector<Json> read_values(const Field& field) {
  std::vector<Json> values;
  for (const auto& item : field.items()) {
    if (!item.is_map() && !fs::is_regular_file(item.path())) {
      item.fail("expected keys with values, or a file of them; there is no file " + item.path().string());
      continue;
    }
    for (const auto& document : item.value_documents()) values.push_back(document.values());
  }
  return values;
}

std::optional<Addon> read_own_addon(const Field& field) {
  Addon addon;
  if (field["chart"]) {
    field.allow_keys(
        {"chart", "repository", "version", "sha256", "name", "namespace", "values", "apiVersions", "images", "wait"});
    const Chart chart = read_chart(field);
    addon = {.name = release_name(field, chart), .source = chart, .values = read_values(field["values"])};
  } else if (field["kustomization"]) {
    field.allow_keys({"kustomization", "name", "images", "wait"});
    const Kustomization kustomization = read_kustomization(field["kustomization"]);
    addon = {field["name"].text(kustomization.folder.filename()), kustomization};
  } else if (field["manifest"]) {
    field.allow_keys({"manifest", "sha256", "name", "images", "wait"});
    const Manifests manifests = read_manifests(field);
    const Source& given = manifests.given;
    const bool is_glob = !given.is_url() && !fs::exists(given.location);
    const std::string implied =
        is_glob ? field["manifest"].text() : Path(printable_url(given.location)).filename().string();
    addon = {field["name"].text(implied), manifests};
  } else {
    return std::nullopt;
  }
  for (const auto& item : field["images"].items()) addon.images.push_back(item.text());
  addon.waits = field["wait"].boolean(true);
  return addon;
}

}  // namespace k8slab
