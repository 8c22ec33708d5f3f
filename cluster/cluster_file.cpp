#include "cluster/cluster_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cluster/lock_file.h"
#include "cluster/sections.h"
#include "core/digest.h"
#include "core/error.h"

namespace k8slab {
namespace {

StringMap variables_from_environment() {
  constexpr std::string_view prefix = "K8SLAB_VAR_";
  StringMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const auto equals = assignment.find('=');
    if (!assignment.starts_with(prefix) || equals == std::string_view::npos) continue;
    variables.emplace(assignment.substr(prefix.size(), equals - prefix.size()), assignment.substr(equals + 1));
  }
  return variables;
}

/// `--var` wins over the environment, and the environment over the file, where a variable may use earlier ones.
void read_variables(const Field& root, const ClusterFile& file, Reading& reading) {
  reading.variables = file.variables;
  reading.variables.merge(variables_from_environment());
  Strings declared;
  for (const auto& [name, field] : root["vars"].entries()) {
    declared.push_back(name);
    if (field && !reading.variables.contains(name)) reading.variables.emplace(name, field.text());
  }
  // The environment may serve other files too, and a file of values may use a variable that vars leaves out.
  for (const auto& [name, value] : variables_from_environment()) {
    if (std::ranges::count(declared, name) > 0 || contains(file.text, "${" + name + "}")) continue;
    const auto meant = nearest(name, declared);
    reading.warnings.push_back(fmt::format("K8SLAB_VAR_{} is set, and {} has no such variable under vars{}", name,
                                           file.path.string(),
                                           meant ? "; did you mean K8SLAB_VAR_" + *meant + "?" : ""));
  }
  for (const auto& [name, value] : file.variables) {
    if (name == "cluster.name" || name.starts_with("node."))
      throw UsageError(fmt::format("--var {}: k8slab sets this variable itself", name),
                       "--name sets the cluster's name.");
    if (std::ranges::count(declared, name) > 0 || contains(file.text, "${" + name + "}")) continue;
    const auto meant = nearest(name, declared);
    root["vars"].fail(
        fmt::format("--var {} is not under vars; {}", name,
                    meant ? "did you mean \"" + *meant + "\"?" : "list it there, with or without a value"));
  }
}

std::string read_name(const Field& root, const ClusterFile& file) {
  if (file.name.empty()) return root.required("name").label("cluster");
  if (!is_dns_label(lower(file.name))) {
    throw UsageError(fmt::format("--name: expected letters, digits and inner hyphens, got \"{}\"", file.name));
  }
  return lower(file.name);
}

Field root_of(const ClusterFile& file, Reading& reading) {
  return {reading, {file.path, std::filesystem::absolute(file.path).parent_path(), parse_yaml(file.text, file.path)}};
}

Cluster read_identity(const Field& root, const ClusterFile& file, Reading& reading) {
  read_variables(root, file, reading);
  Cluster cluster{read_name(root, file)};
  reading.variables["cluster.name"] = cluster.name;
  read_hosts(root, file, cluster);
  return cluster;
}

/// The versions of the first that has the releases which the file asks for, and the downloads of all.
Lock lock_for(const Field& root, Distro distro, const std::vector<Lock>& locks) {
  const auto has_release = [&](const Lock& lock, const std::string& software) {
    const std::string asked = root[software]["version"].text();
    const auto locked = Version::parse(lock.versions.contains(software) ? lock.versions.at(software) : "");
    return asked.empty() || (locked && (Version::parse(asked) == locked ||
                                        Version::parse(fmt::format("{}.{}", asked, locked->patch)) == locked));
  };
  const auto fitting = std::ranges::find_if(locks, [&](const Lock& it) {
    return it.versions.contains("talos") == (distro == Distro::talos) && has_release(it, "kubernetes") &&
           has_release(it, "talos");
  });
  Lock chosen = fitting != locks.end() ? *fitting : locks.empty() ? Lock() : locks.front();
  for (const auto& other : locks) {
    chosen.digests.insert(other.digests.begin(), other.digests.end());
    chosen.urls.insert(other.urls.begin(), other.urls.end());
  }
  return chosen;
}

}  // namespace

bool ClusterFile::is_a_variant() const {
  return !variables.empty() || !variables_from_environment().empty();
}

ClusterFile ClusterFile::read(const Path& path) {
  try {
    return {path, read_file(path, YamlLimits().bytes)};
  } catch (const Error& error) {
    throw UsageError(error.message, std::filesystem::exists(path) ? "" : "`k8slab init` writes a starter file.");
  }
}

void refuse_keys_of_other_distro(const Field& map, Distro distro) {
  static const StringMap not_for_talos{
      {"cloudInit", "Talos has no cloud-init; change the machine configuration with talos.patches"},
      {"files", "Talos has no cloud-init; add machine.files with talos.patches"},
      {"mounts", "k8slab mounts folders through cloud-init, which Talos lacks"},
      {"runtime", "Talos has its own containerd; change its configuration with talos.patches"},
      {"ssh", "Talos has no SSH; `k8slab talosconfig --merge` sets up talosctl instead"},
      {"tuning", "it is for kubeadm's control plane; change Talos's with talos.patches"},
      {"playbooks", "Talos has no SSH for Ansible to use; change the machine configuration with talos.patches"}};
  if (distro == Distro::kubeadm) {
    if (map["talos"]) map["talos"].fail("has no effect unless the file says `distro: talos`");
    return;
  }
  for (const auto& [key, advice] : not_for_talos) {
    if (map[key]) map[key].fail(advice);
  }
}

Cluster identify(const ClusterFile& file) {
  Reading reading;
  Cluster cluster = read_identity(root_of(file, reading), file, reading);
  reading.throw_problems();
  return cluster;
}

bool asks_for_cache(const ClusterFile& file) {
  Reading reading;
  const Field root = root_of(file, reading);
  read_identity(root, file, reading);
  return root["cache"].boolean(false);
}

Cluster resolve(const ClusterFile& file, const HostFacts& facts) try {
  Reading reading;
  const Field root = root_of(file, reading);
  Cluster cluster = read_identity(root, file, reading);
  root.allow_keys({"apiVersion", "name",      "vars",     "distro",  "image",  "autostart",
                   "disposable", "tuning",    "ttl",      "libvirt", "hosts",  "mirrors",
                   "kubernetes", "talos",     "networks", "nodes",   "ssh",    "cloudInit",
                   "addons",     "playbooks", "registry", "ports",   "logins", "caCertificates",
                   "proxy",      "cache",     "runtime"});
  root["apiVersion"].choice({"k8slab/v1"}, "");
  cluster.distro = distro_named(root["distro"].choice({"kubeadm", "talos"}, "kubeadm"));
  cluster.autostart = root["autostart"].boolean(false);
  root["cache"].boolean(false);
  cluster.disposable = root["disposable"].boolean(false);
  if (const auto tuning = root["tuning"].choice({"auto", "standard", "light"}, "auto"); tuning != "auto")
    cluster.tuning = tuning;
  cluster.ttl = root["ttl"].parsed(parse_duration, "a time with its unit, such as 90m, 6h or 2d");
  refuse_keys_of_other_distro(root, cluster.distro);

  const Lock lock = file.ignore_lock ? Lock() : lock_for(root, cluster.distro, read_locks(file.path));
  cluster.needs_pins = file.needs_pins;
  cluster.pinned_digests = lock.digests;
  cluster.pinned_urls = lock.urls;
  read_software(root, lock.versions, file.running, cluster);
  read_kubernetes(root, file.running, cluster);
  read_networks(root, facts, cluster);
  read_addons(root, cluster);
  read_nodes(root, facts, cluster);
  read_ports(root, cluster);
  read_outside(root, cluster);
  if (cluster.traits().has_ssh) {
    read_ssh(root["ssh"], cluster);
    read_playbooks(root, cluster);
  }
  reading.throw_problems();
  cluster.file = file.path;
  cluster.file_digest = sha256(file.text);
  cluster.warnings = std::move(reading.warnings);
  return cluster;
} catch (const std::filesystem::filesystem_error& failure) {
  throw UsageError(
      fmt::format("{}: cannot read {}: {}", file.path.string(), failure.path1().string(), failure.code().message()),
      "Correct that path in the file, or make it readable.");
}

}  // namespace k8slab
