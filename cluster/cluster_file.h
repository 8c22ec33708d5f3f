#pragma once

#include <set>

#include "cluster/cluster.h"

namespace k8slab {

/// What the cluster runs, if it exists. Each stays, whatever the defaults are now, unless the file or the lock asks for
/// another.
struct Running {
  std::optional<Version> kubernetes;
  /// Empty where the marks do not say.
  std::string etcd;
  std::string vip_holder;
  /// Known only where the image is the Image Factory's.
  std::optional<Version> talos;
};

/// A cluster file with what the command line adds to it.
struct ClusterFile {
  /// As the user typed it; the files that it names are relative to this.
  Path path;
  std::string text;
  /// `--name` and `--connect`; empty where not given.
  std::string name;
  std::string uri;
  StringMap variables;
  bool ignore_lock = false;
  Running running;
  /// `--locked`.
  bool needs_pins = false;

  /// Whether the command line or the environment gives it any variable.
  bool is_a_variant() const;

  static ClusterFile read(const Path& path);
};

/// What the host knows about a network that the file leaves open.
struct NetworkFacts {
  Cidr cidr;
  Ip gateway;
  /// Addresses that belong to others.
  std::set<Ip> taken;
  /// Addresses that this cluster already holds.
  std::map<Mac, Ip> held;
  std::optional<Ip> held_vip;
};

/// By the network's name in the file.
using HostFacts = std::map<std::string, NetworkFacts>;

/// Validates the file and makes its nodes concrete. Throws a `UsageError` that lists every mistake.
Cluster resolve(const ClusterFile& file, const HostFacts& facts = {});

/// Only the name and the hosts, so that a cluster can be found even when the rest of its file no longer holds.
Cluster identify(const ClusterFile& file);

/// Its key `cache`.
bool asks_for_cache(const ClusterFile& file);

/// `--connect`, else the file's URI, else LIBVIRT_DEFAULT_URI, else qemu:///system.
std::string choose_uri(const std::string& from_flag, const std::string& from_file = {});
/// The host of a command that has no cluster file.
Host default_host(const std::string& from_flag);

}  // namespace k8slab
