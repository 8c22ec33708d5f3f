#pragma once

#include <map>
#include <optional>

#include "core/error.h"
#include "core/yaml_parser.h"

namespace k8slab {

/// Whose rules a document is read by. They differ in repeated keys, merges and unknown tags.
enum class Dialect { own, go };

struct YamlPlace {
  int line = 1;
  int column = 1;
};

UsageError yaml_error(const std::string& source, YamlPlace place, const std::string& problem);

/// Builds documents from a parser's events, within limits.
class YamlBuilder {
 public:
  /// Throws if a text of this size is too large.
  YamlBuilder(std::string source, Bytes size, YamlLimits limits, Dialect dialect);

  void begin_document() { anchors_.clear(); }
  /// `tag` is "?" for a plain scalar without one, and "!" for a quoted one.
  void scalar(YamlPlace place, std::string text, std::string_view tag, const std::string& anchor = {});
  void null(YamlPlace place, const std::string& anchor = {});
  void alias(YamlPlace place, const std::string& anchor);
  void open(YamlPlace place, YamlNode::Kind kind, const std::string& anchor = {});
  void close();

  /// Those that are not empty.
  std::vector<YamlNode> documents;

 private:
  [[noreturn]] void fail(const YamlNode& place, const std::string& problem) const;
  void charge(std::size_t nodes, const YamlNode& place, std::size_t depth);
  void charge_for_copy(const YamlNode& node, const YamlNode& place, std::size_t depth);
  YamlNode node_at(YamlPlace place, YamlNode::Kind kind);
  YamlNode with_merges_expanded(YamlNode map) const;
  void add(YamlNode node, const std::string& anchor);

  std::string source_;
  YamlLimits limits_;
  Dialect dialect_;
  std::size_t nodes_ = 0;
  std::vector<std::pair<YamlNode, std::string>> open_;
  std::map<std::string, YamlNode> anchors_;
};

/// Nothing unless the text is one JSON object, or several. YAML parsers refuse some JSON, such as surrogate pairs.
std::optional<std::vector<YamlNode>> json_documents(std::string_view text, YamlBuilder builder);

/// A slip that would explain why a parser stopped at this line.
std::optional<std::string> slip_before(std::string_view text, int line);

}  // namespace k8slab
