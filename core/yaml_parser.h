#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace k8slab {

/// A parsed YAML value that knows where it stood. Scalars keep their text, and aliases and `<<` are already expanded.
struct YamlNode {
  enum class Kind : std::uint8_t { null, scalar, list, map };
  /// As given by !!binary, !!bool, !!int or !!float.
  enum class Tag : std::uint8_t { none, binary, boolean, integer, real };

  Kind kind = Kind::null;
  std::string text;
  /// Quoted or in a block, so a string whatever it looks like.
  bool quoted = false;
  Tag tag = Tag::none;
  int line = 1;
  int column = 1;
  /// A map's keys, each beside its value in `items`.
  std::vector<YamlNode> keys;
  std::vector<YamlNode> items;

  const YamlNode* find(std::string_view key) const;
  /// For trusted documents, where a missing key is a bug.
  const YamlNode& at(std::string_view key) const;
};

struct YamlLimits {
  Bytes bytes = MiB;
  std::size_t depth = 64;
  std::size_t nodes = 100'000;
};

/// Reads a file that is written for k8slab; core/go_yaml.h has the reader for those of Kubernetes's tools.
/// Returns the documents that are not empty. Throws `UsageError` with `source:line:column`.
std::vector<YamlNode> parse_yaml_documents(std::string_view text, const std::string& source, YamlLimits limits = {});

/// For text that holds at most one document.
YamlNode parse_yaml(std::string_view text, const std::string& source, YamlLimits limits = {});

}  // namespace k8slab
