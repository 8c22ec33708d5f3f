#pragma once

#include <optional>
#include <string>

namespace k8slab {

/// A file to fetch, and how to know that it is the right one.
struct Source {
  /// An HTTP(S) URL or an absolute path. `{arch}` stands for the hypervisor's architecture.
  std::string location;
  /// The publisher's checksum file, beside the download. `{file}` stands for the download's name.
  std::string checksums;
  std::string sha256;
  /// Set for an image that Talos's Image Factory builds. Unless it is empty, the factory must first be told of it.
  std::optional<std::string> schematic;
  /// The container image that upgrades a running node to the factory's image.
  std::string installer;

  bool is_url() const { return !location.starts_with('/'); }
};

}  // namespace k8slab
