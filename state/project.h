#pragma once

#include "cluster/cluster.h"

namespace k8slab {

/// Whose file last made or changed a cluster. Two projects may well give their clusters one name.
struct Project {
  /// `text_digest` is that of the file's text. A file that does not exist is the built-in default.
  static Project of(const Path& file, const std::string& text_digest);

  /// The other is in the same folder, in another checkout of the same repository, or this one's file after a move.
  bool includes(const Project& other) const;
  /// Ends the sentence "it was made ...".
  std::string described() const;

  std::string folder;
  /// Empty for the built-in default.
  std::string file;
  std::string sha256;
  /// A digest of Git's origin and of the folder's place in the checkout; empty without an origin.
  std::string repository;
};

}  // namespace k8slab
