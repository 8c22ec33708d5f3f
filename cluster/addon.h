#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "cluster/source.h"
#include "core/address.h"
#include "core/files.h"
#include "core/json.h"
#include "core/text.h"

namespace k8slab {

struct Manifests {
  /// A file, a URL, a folder or a glob.
  Source given;
  std::vector<Source> files;
};

struct Kustomization {
  Path folder;
};

/// The file that makes the folder a kustomization, if it has one.
std::optional<Path> kustomization_file(const Path& folder);

struct Chart {
  /// A folder, an archive's path or URL, an oci:// reference, or a name in `repository`.
  Source source;
  std::string repository;
  std::string version;
  std::string space;
  /// What the chart is to take the cluster to have, while it is rendered before there is a cluster.
  Strings api_versions;

  bool is_in_registry() const { return source.location.starts_with("oci://"); }
};

/// Unlike a range, it means the same chart on every day.
bool is_exact_chart_version(const std::string& version);
/// With or without a leading v.
bool is_same_chart_version(const std::string& one, const std::string& other);

/// A chart that Helm has installed.
struct Release {
  std::string space;
  std::string name;

  /// Its name in the journal and in a plan, which is all that is known of it once it has left the file.
  std::string key() const { return "chart " + space + "/" + name; }
  static std::optional<Release> from_key(const std::string& key);
};

/// What `values` mean for a plain manifest of the catalogue.
struct ManifestSettings {
  Strings args;
  std::map<std::string, std::string> env;
  /// Merge patches, in order.
  std::vector<Json> config;
};

/// The add-on behind `registry: true`.
struct ClusterRegistry {};

/// An add-on or a CNI: one from the catalogue, the user's own, or the cluster's registry.
struct Addon {
  std::string name;
  /// Nothing for one from the catalogue.
  std::variant<std::monostate, Manifests, Kustomization, Chart, ClusterRegistry> source;
  /// MetalLB's pool.
  std::vector<IpRange> addresses;
  /// Later ones win.
  std::vector<Json> values;
  ManifestSettings settings;
  /// Those that no pod of its own names, such as the ones that an operator starts.
  Strings images;
  /// Whether `up`, and Ready, wait for its objects.
  bool waits = true;
  /// A variable may be a password, or differ from job to job.
  bool uses_variables = false;

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&source);
  }
  bool is_from_catalogue() const { return as<std::monostate>() != nullptr; }
  bool is_registry() const { return as<ClusterRegistry>() != nullptr; }
  bool is_own() const { return !is_from_catalogue() && !is_registry(); }
  bool is_catalogues(const std::string& entry) const { return is_from_catalogue() && name == entry; }
  /// Nothing unless Helm installs it.
  std::optional<Release> release() const;
  /// Its name in the journal and in a plan.
  std::string key() const;
  /// What a cluster file would say to get it, as its CNI.
  Json as_written() const;
};

}  // namespace k8slab
