#pragma once

#include "cluster/cluster.h"
#include "core/progress.h"
#include "images/cache.h"

namespace k8slab {

inline constexpr const char* accept_manifests =
    "Accept: application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json";

struct ImageReference {
  std::string registry;
  std::string repository;
  std::string tag;
  /// With its "sha256:"; empty unless the reference pins one.
  std::string digest;

  /// Completes a short name as container runtimes do: busybox is docker.io/library/busybox:latest.
  static ImageReference parse(const std::string& text);
  /// The name that containerd knows the image by.
  std::string str() const;
};

/// An image for one architecture, all of it in the cache.
struct ContainerImage {
  ImageReference reference;
  /// What the reference names: a multi-architecture index, or the manifest itself.
  Blob root;
  Blob manifest;
  Blob config;
  std::vector<Blob> layers;

  /// All of those, by their SHA-256.
  std::map<std::string, Path> blobs() const;
};

/// Pulls whatever the cache lacks, and asks whether a tag such as latest has moved. `pinned` is the digest that the tag
/// must have, if any.
ContainerImage pull_image(const Cache& cache, const StringMap& mirrors, const ImageReference& reference,
                          const std::string& pinned, const std::string& arch, Reporter& reporter,
                          const RegistryTrust& trust = {});

}  // namespace k8slab
