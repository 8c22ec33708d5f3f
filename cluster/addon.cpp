#include "cluster/addon.h"

#include <algorithm>

#include "cluster/field.h"

namespace k8slab {

std::optional<Path> kustomization_file(const Path& folder) {
  for (const char* name : {"kustomization.yaml", "kustomization.yml", "Kustomization"}) {
    if (std::error_code ignored; std::filesystem::is_regular_file(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

bool is_exact_chart_version(const std::string& version) {
  const std::string numbers = version.substr(0, version.find_first_of("-+"));
  const Strings parts = split(numbers.substr(lower(numbers).starts_with('v') ? 1 : 0), '.');
  const auto is_number = [](const std::string& part) { return parse_unsigned(part).has_value(); };
  return parts.size() == 3 && std::ranges::all_of(parts, is_number) && has_only(version, ".+-");
}

bool is_same_chart_version(const std::string& one, const std::string& other) {
  return one == other || "v" + one == other || one == "v" + other;
}

std::optional<Release> Release::from_key(const std::string& key) {
  if (!key.starts_with("chart ")) return std::nullopt;
  const Strings parts = split(split(key, ' ').back(), '/');
  return Release{parts.front(), parts.back()};
}

std::optional<Release> Addon::release() const {
  if (const auto* chart = as<Chart>()) return Release{chart->space, name};
  if (is_catalogues("cilium")) return Release{"kube-system", name};
  return std::nullopt;
}

std::string Addon::key() const {
  const auto installed = release();
  return installed ? installed->key() : "add-on " + name;
}

Json Addon::as_written() const {
  Json entry{{"name", name}};
  const auto add = [&](const char* key, const auto& value) {
    if (!value.empty()) entry[key] = value;
  };
  if (const auto* manifests = as<Manifests>()) {
    add("manifest", manifests->given.location);
    add("sha256", manifests->given.sha256);
  } else if (const auto* kustomization = as<Kustomization>()) {
    add("kustomization", kustomization->folder.string());
  } else if (const auto* chart = as<Chart>()) {
    add("chart", chart->source.location);
    add("sha256", chart->source.sha256);
    add("repository", chart->repository);
    add("version", chart->version);
    add("namespace", chart->space);
    add("apiVersions", chart->api_versions);
  }
  add("values", values);
  add("images", images);
  if (!waits) entry["wait"] = false;
  return entry;
}

}  // namespace k8slab
