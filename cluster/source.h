#pragma once

#include <optional>
#include <string>
#include <vector>

namespace k8slab {

/// A file to fetch, and how to know that it is the right one.
struct Source {
  /// An HTTP(S) URL or an absolute path. See `with_arch`.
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

/// Fills in an architecture: `{arch}` as amd64 or arm64, and `{machine}` as x86_64 or aarch64.
std::string with_arch(const std::string& text, const std::string& arch);

/// Programs or archives of the user's own, which take the place of a release's.
struct Builds {
  std::vector<Source> sources;
  /// Their names, with a digest of each file of this machine.
  std::string origin;

  bool empty() const { return sources.empty(); }
};

}  // namespace k8slab
