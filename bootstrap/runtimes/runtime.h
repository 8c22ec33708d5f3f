#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// How a node's container runtime is set up and driven. The catalogue has its socket and its downloads.
class ContainerRuntime {
 public:
  using Files = std::vector<CopiedFile>;

  virtual ~ContainerRuntime() = default;

  /// The name of its program, and of its unit.
  virtual std::string service() const = 0;
  /// How the names of its containers' scopes begin.
  virtual std::string scope_prefix() const = 0;

  /// For bash. It sets `service`, `store` to the folder of its images, and `image_index` to a file that spells out
  /// each image's name and ID. It defines:
  ///   start_unmanaged, stop_unmanaged   around imports, where systemd starts nothing
  ///   import_archive FILE|- NAME...     a docker or OCI archive, and the names in the former
  ///   list_images NAME...               lines of a name or an ID, any word, and the digest that it stands for
  ///   reads_at_start PATHS              whether a change of these files needs a restart
  virtual std::string_view script() const = 0;

  /// The TOML that the user's patches go into. @PAUSE_IMAGE@ stands for that image.
  virtual CopiedFile configuration() const = 0;
  /// What else it needs in any cluster.
  virtual Files other_files() const { return {}; }

  /// Those that send its pulls to the mirrors, and to the cluster's registry, whose certificate is from `authority`.
  virtual Files pull_files(const Cluster& cluster, const std::string& authority) const = 0;
  /// Takes out of `logins` those that the kubelet must not have, and returns the files that hold them.
  virtual Files keep_logins(const Cluster& /*cluster*/, std::map<std::string, Login>& /*logins*/) const { return {}; }
};

/// By its name in the catalogue.
const ContainerRuntime& runtime_named(const std::string& name);

// For that.
const ContainerRuntime& containerd();
const ContainerRuntime& crio();

}  // namespace k8slab
