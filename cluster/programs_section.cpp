#include <fmt/format.h>

#include <algorithm>

#include "cluster/catalogue.h"
#include "cluster/sections.h"
#include "core/architecture.h"
#include "core/error.h"
#include "core/http.h"
#include "core/toml.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

/// Any that may be run, if `names` is empty.
std::set<Path> programs_in(const Path& folder, const Strings& names) {
  std::set<Path> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const bool may_run = (entry.status(ignored).permissions() & fs::perms::owner_exec) != fs::perms::none;
    const bool is_wanted = names.empty() ? may_run : std::ranges::count(names, entry.path().filename().string()) > 0;
    if (is_wanted && entry.is_regular_file(ignored)) found.insert(entry.path());
  }
  return found;
}

/// The folder may be a checkout, its _output, or the one with the programs.
std::set<Path> built_programs(const Field& item, const Strings& names) {
  const Path folder = item.path();
  std::vector<std::set<Path>> builds;
  for (const Path& output : {folder, folder / "_output"}) {
    for (const char* kind : {"local", "dockerized"}) {
      if (auto found = programs_in(output / kind / "bin/linux" / local_arch(), names); !found.empty())
        builds.push_back(found);
    }
  }
  if (builds.size() > 1) {
    item.fail(fmt::format("it has two builds; name {} or {}", builds[0].begin()->parent_path().string(),
                          builds[1].begin()->parent_path().string()));
  }
  if (!builds.empty()) return builds.front();
  for (const char* place : {"server/bin", "bin", ""}) {
    if (auto found = programs_in(folder / place, names); !found.empty()) return found;
  }
  item.fail(fmt::format("there is no {} in {}; build first", names.empty() ? "program" : "program of Kubernetes",
                        folder.string()));
  return {};
}

Builds read_builds(const Field& list, const Strings& names) {
  Builds builds;
  for (const auto& item : list.items()) {
    if (item.is_map() || contains(item.text(), "://") || !fs::is_directory(item.path())) {
      builds.sources.push_back(read_url_or_path(item));
    } else {
      for (const auto& program : built_programs(item, names)) builds.sources.push_back({program});
    }
  }
  Strings origins;
  std::ranges::transform(builds.sources, std::back_inserter(origins), name_with_content);
  builds.origin = join(origins, " + ");
  return builds;
}

std::string read_runtime_patch(const Field& item, const YamlNode& runtime) {
  if (item.is_map() || item.is_list()) {
    item.fail("expected TOML as a block of text after |, or the name of a file");
    return "";
  }
  std::string text = contains(item.text(), "=") ? item.text() : item.document_text();
  try {
    for (const auto& key : keys_set_in_toml(text, texts_in(runtime.at("fixedSettings"))))
      item.fail(fmt::format("k8slab depends on the value of {}; leave it out", key));
  } catch (const Error& error) {
    item.fail(error.message);
  }
  return text;
}

void warn_of_mirrors_with_paths(const Field& field, const Cluster& cluster) {
  for (const auto& [origin, mirror] : cluster.mirrors) {
    const Strings parts = split(printable_url(mirror), '/');
    if (!contains(origin, "://") && parts.size() > 3 && parts[3] != "v2")
      field.warn(
          fmt::format("nodes will not use the mirror of {}, since {} takes only a host, or a path that starts with /v2",
                      origin, cluster.runtime.name));
  }
}

}  // namespace

void read_node_programs(const Field& root, Cluster& cluster) {
  const Field field = root["runtime"];
  const Field from = root["kubernetes"]["from"];
  if (cluster.distro == Distro::talos) {
    if (from) from.fail("Talos runs Kubernetes from images; name your own with talos.patches");
    return;
  }
  if (from && !root["kubernetes"]["version"])
    from.fail("also give kubernetes.version: the release that it was built from, or the last one before it");
  cluster.kubernetes.builds = read_builds(from, kubernetes_programs);

  const auto& runtimes = catalogue().at("runtimes");
  const Field name = field.is_map() ? field["name"] : field;
  const bool is_spelt_as_its_program = lower(name.text()) == "crio";
  cluster.runtime.name = is_spelt_as_its_program ? "cri-o" : name.choice(keys_of(runtimes), default_runtime);
  const YamlNode& runtime = runtimes.at(cluster.runtime.name);
  if (runtime.find("mirrorsNeedPlainPaths") != nullptr) warn_of_mirrors_with_paths(name, cluster);
  if (!field.is_map()) return;
  field.allow_keys({"name", "from", "patches"});
  cluster.runtime.builds = read_builds(field["from"], {});
  for (const auto& item : field["patches"].items())
    cluster.runtime.patches.push_back(read_runtime_patch(item, runtime));
}

}  // namespace k8slab
