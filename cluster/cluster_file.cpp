#include "cluster/cluster_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cluster/lock_file.h"
#include "cluster/sections.h"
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
  for (const auto& [name, value] : file.variables) {
    if (std::ranges::count(declared, name) > 0 || contains(file.text, "${" + name + "}")) continue;
    const auto meant = nearest(name, declared);
    root["vars"].fail(
        fmt::format("--var {} is not under vars{}", name, meant ? "; did you mean \"" + *meant + "\"?" : ""));
  }
}

Host read_host(const Field& field, const Host& defaults) {
  const auto accel = field["accel"].choice({"auto", "kvm", "tcg"}, "");
  Host host{field["name"].label(defaults.name), field["uri"].text(defaults.uri), field["pool"].text(defaults.pool),
            defaults.accel};
  if (!accel.empty()) host.accel = accel == "kvm" ? Accel::kvm : accel == "tcg" ? Accel::tcg : Accel::automatic;
  if (host.pool.empty() || contains(host.pool, "/"))
    field["pool"].fail("expected the name of a libvirt pool, not a path");
  return host;
}

void read_hosts(const Field& root, const ClusterFile& file, Cluster& cluster) {
  root["libvirt"].allow_keys({"uri", "pool", "accel"});
  Host common = read_host(root["libvirt"], {.name = "default", .pool = "default"});
  if (root["hosts"] && !(common.uri + file.uri).empty()) {
    root["hosts"].fail("each host has its own URI, so leave out libvirt.uri and --connect");
  }
  for (const auto& field : root["hosts"].items()) {
    field.allow_keys({"name", "uri", "pool", "accel"});
    field.required("uri");
    common.name = fmt::format("host-{}", cluster.hosts.size());
    const Host host = read_host(field, common);
    for (const auto& other : cluster.hosts) {
      if (other.name == host.name || other.uri == host.uri) field.fail("has the name or the URI of " + other.name);
    }
    cluster.hosts.push_back(host);
  }
  common.uri = choose_uri(file.uri, common.uri);
  if (cluster.hosts.empty()) cluster.hosts.push_back(common);
}

bool is_public_key(const std::string& line) {
  return contains(line, " AAAA") && (contains(line, "ssh-") || contains(line, "ecdsa-"));
}

void read_ssh(const Field& ssh, Cluster& cluster) {
  ssh.allow_keys({"user", "authorizedKeys"});
  cluster.ssh_user = ssh["user"].text("k8slab");
  const auto& user = cluster.ssh_user;
  if (user.empty() || user.size() > 32 || std::islower(static_cast<unsigned char>(user[0])) == 0 ||
      user.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    ssh["user"].fail("expected a user name of lower-case letters, digits, _ and -");
  }
  for (const auto& field : ssh["authorizedKeys"].items()) {
    const std::string keys = is_public_key(field.text()) ? field.text() : field.file_content();
    for (const auto& line : split(replace_all(keys, "\xEF\xBB\xBF", ""), '\n')) {
      const std::string key = trim(line);
      if (key.empty() || key.starts_with('#')) continue;
      if (!is_public_key(key)) {
        field.fail(contains(key, "PRIVATE KEY") ? "this is a private key; name the .pub file beside it"
                                                : "expected OpenSSH public keys, one a line");
        break;
      }
      cluster.authorized_keys.push_back(key);
    }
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

}  // namespace

ClusterFile ClusterFile::read(const Path& path) {
  try {
    return {path, read_file(path, YamlLimits().bytes)};
  } catch (const Error& error) {
    throw UsageError(error.message, std::filesystem::exists(path) ? "" : "`k8slab init` writes a starter file.");
  }
}

std::string choose_uri(const std::string& from_flag, const std::string& from_file) {
  if (!from_flag.empty()) return from_flag;
  return !from_file.empty() ? from_file : environment("LIBVIRT_DEFAULT_URI").value_or("qemu:///system");
}

void refuse_keys_of_other_distro(const Field& map, Distro distro) {
  static const StringMap not_for_talos{
      {"cloudInit", "Talos has no cloud-init; change the machine configuration with talos.patches"},
      {"files", "Talos has no cloud-init; add machine.files with talos.patches"},
      {"ssh", "Talos has no SSH; `k8slab talosconfig --merge` sets up talosctl instead"},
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

Cluster resolve(const ClusterFile& file, const HostFacts& facts) {
  Reading reading;
  const Field root = root_of(file, reading);
  Cluster cluster = read_identity(root, file, reading);
  root.allow_keys({"apiVersion", "name", "vars", "distro", "image", "autostart", "disposable", "ttl", "libvirt",
                   "hosts", "mirrors", "kubernetes", "talos", "networks", "nodes", "ssh", "cloudInit", "addons",
                   "playbooks"});
  root["apiVersion"].choice({"k8slab/v1"}, "");
  cluster.distro = root["distro"].choice({"kubeadm", "talos"}, "kubeadm") == "talos" ? Distro::talos : Distro::kubeadm;
  cluster.autostart = root["autostart"].boolean(false);
  cluster.disposable = root["disposable"].boolean(false);
  cluster.ttl = root["ttl"].parsed(parse_duration, "a time with its unit, such as 90m, 6h or 2d");
  refuse_keys_of_other_distro(root, cluster.distro);

  const Lock lock = file.ignore_lock ? Lock() : read_lock(file.path);
  cluster.pinned_digests = lock.digests;
  read_software(root, lock.versions, file.running_kubernetes, cluster);
  read_kubernetes(root, cluster);
  read_networks(root, facts, cluster);
  read_addons(root, cluster);
  read_nodes(root, facts, cluster);
  if (cluster.distro == Distro::kubeadm) {
    read_ssh(root["ssh"], cluster);
    read_playbooks(root, cluster);
  }
  reading.throw_problems();
  cluster.warnings = std::move(reading.warnings);
  return cluster;
}

}  // namespace k8slab
