#pragma once

#include <string>
#include <vector>

#include "core/json.h"
#include "core/yaml_parser.h"

namespace k8slab {

/// Turns parsed YAML into a tree that can be edited. An unquoted scalar whose type depends on the reader (`yes`,
/// `0644`, `1.30`) is held as a binary value, which `to_yaml` writes back exactly as it was typed.
/// `source` is for the error about a value that does not fit its tag.
Json to_tree(const YamlNode& node, const std::string& source = {});

/// The text of any scalar in such a tree.
std::string scalar_text(const Json& scalar);

/// The value at a JSON pointer such as "/status/conditions", or null.
Json field_at(const Json& object, const std::string& pointer);
std::string text_at(const Json& object, const std::string& pointer);

/// Writes the tree so that every string reads back as that string, in YAML 1.1 and 1.2 alike.
std::string to_yaml(const Json& tree);
std::string to_yaml_documents(const std::vector<Json>& trees);

/// Merges maps key by key and appends lists; the patch's scalars win, and its nulls remove keys.
void merge_tree(Json& base, const Json& patch);

}  // namespace k8slab
