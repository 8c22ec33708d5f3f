#pragma once

#include "core/json.h"
#include "core/yaml_parser.h"

// YAML as kubectl, Helm, kustomize and the API server read it. Their parser is a port of libyaml.

namespace k8slab {

inline constexpr YamlLimits manifest_limits{.bytes = 16 * MiB, .depth = 128, .nodes = 500'000};

/// Returns the documents that are not empty. A map may repeat a key. Throws `UsageError` with `source:line:column`.
std::vector<YamlNode> parse_go_yaml(std::string_view text, const std::string& source,
                                    YamlLimits limits = manifest_limits);

/// Gives each value and key the type that they give it, so `yes` is true, `0644` is 420 and the key `1.10` is "1.1".
/// Throws `UsageError` with `source:line:column` for a value that does not fit its tag, or that JSON cannot hold.
Json go_tree(const YamlNode& node, const std::string& source);

/// JSON that a YAML parser reads as the same tree.
std::string to_go_yaml(const Json& tree);

}  // namespace k8slab
