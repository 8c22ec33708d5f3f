#include "core/yaml_parser.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/error.h"
#include "core/text.h"

namespace k8slab {
namespace {

using Kind = YamlNode::Kind;

UsageError error_at(const std::string& source, int line, int column, const std::string& problem) {
  return UsageError(fmt::format("{}:{}:{}: {}", source, line, column, problem));
}

/// Builds the tree from yaml-cpp's events, since its own tree has no limits and hides repeated keys.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& source, YamlLimits limits) : source_(source), limits_(limits) {}

  std::vector<YamlNode> documents;

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma, yaml-cpp would start one empty document after another without end.
    if (std::exchange(document_start_, mark.pos) == mark.pos) fail(node_at(mark, Kind::null), "not valid YAML");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(node_at(mark, Kind::null), anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    auto node = node_at(mark, Kind::scalar);
    node.quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    node.is_bytes = tag == "tag:yaml.org,2002:binary";
    const auto is_base64 = [](unsigned char c) {
      return std::isalnum(c) || std::isspace(c) || c == '+' || c == '/' || c == '=';
    };
    if (node.is_bytes && !std::ranges::all_of(value, is_base64)) fail(node, "!!binary must be followed by base64");
    if (!node.quoted && !node.is_bytes && tag != "?") fail(node, fmt::format("the tag {} is not supported", tag));
    node.text = value;
    add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto place = node_at(mark, Kind::null);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(place, "an alias refers to the value that contains it");
    charge_for_copy(found->second, place, open_.size());
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(node_at(mark, Kind::list), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(node_at(mark, Kind::map), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  [[noreturn]] void fail(const YamlNode& place, const std::string& problem) const {
    throw error_at(source_, place.line, place.column, problem);
  }

  void charge(std::size_t nodes, const YamlNode& place, std::size_t depth) {
    if (depth > limits_.depth) fail(place, fmt::format("nested deeper than the limit of {} levels", limits_.depth));
    nodes_ += nodes;
    if (nodes_ > limits_.nodes) fail(place, fmt::format("expands past the limit of {} values", limits_.nodes));
  }

  void charge_for_copy(const YamlNode& node, const YamlNode& place, std::size_t depth) {
    charge(1 + node.text.size() / 128, place, depth);
    for (const auto& key : node.keys) charge_for_copy(key, place, depth + 1);
    for (const auto& item : node.items) charge_for_copy(item, place, depth + 1);
  }

  YamlNode node_at(const YAML::Mark& mark, Kind kind) {
    YamlNode node{.kind = kind, .line = mark.line + 1, .column = mark.column + 1};
    charge(1, node, open_.size() + (kind == Kind::list || kind == Kind::map ? 1 : 0));
    return node;
  }

  void open(YamlNode node, YAML::anchor_t anchor) { open_.emplace_back(std::move(node), anchor); }

  void close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    add(node.kind == Kind::map ? with_merges_expanded(std::move(node)) : std::move(node), anchor);
  }

  YamlNode with_merges_expanded(YamlNode map) const {
    YamlNode result{.kind = Kind::map, .line = map.line, .column = map.column};
    std::map<std::string, int> first_line;
    std::vector<YamlNode> merged;
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      auto& key = map.keys[i];
      auto& value = map.items[i];
      if (key.kind != Kind::scalar) fail(key, "a key must be text; quote a value that starts with { or [");
      if (key.text == "<<" && !key.quoted) {
        if (value.kind == Kind::list) std::ranges::move(value.items, std::back_inserter(merged));
        if (value.kind != Kind::list) merged.push_back(std::move(value));
        continue;
      }
      if (const auto [first, added] = first_line.emplace(key.text, key.line); !added && !limits_.allows_repeated_keys) {
        fail(key, fmt::format("\"{}\" is given twice, on lines {} and {}", key.text, first->second, key.line));
      }
      result.keys.push_back(std::move(key));
      result.items.push_back(std::move(value));
    }
    for (auto& other : merged) {
      if (other.kind != Kind::map) fail(other, "<< takes a map, or a list of maps");
      for (std::size_t i = 0; i < other.keys.size(); ++i) {
        if (!first_line.emplace(other.keys[i].text, 0).second) continue;
        result.keys.push_back(std::move(other.keys[i]));
        result.items.push_back(std::move(other.items[i]));
      }
    }
    return result;
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge_for_copy(node, node, 0);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (node.kind != Kind::null) documents.push_back(std::move(node));
      return;
    }
    auto& parent = open_.back().first;
    const bool is_key = parent.kind == Kind::map && parent.keys.size() == parent.items.size();
    (is_key ? parent.keys : parent.items).push_back(std::move(node));
  }

  const std::string& source_;
  YamlLimits limits_;
  std::size_t nodes_ = 0;
  int document_start_ = -1;
  std::vector<std::pair<YamlNode, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
};

/// yaml-cpp scans a whole flow collection before its first event, too late for the limits to save time or memory.
void refuse_huge_flow_collections(std::string_view text, const std::string& source, YamlLimits limits) {
  std::size_t open = 0;
  std::size_t entries = 0;
  int line = 1;
  for (const char letter : text) {
    if (letter == '\n') ++line;
    if (letter == '[' || letter == '{') ++open;
    if ((letter == ']' || letter == '}') && open > 0) --open;
    entries = open == 0 ? 0 : entries + (letter == ',' ? 1 : 0);
    // Brackets inside strings are counted too, hence the wide margin.
    if (open > 100 * limits.depth) {
      throw error_at(source, line, 1, fmt::format("nested deeper than the limit of {} levels", limits.depth));
    }
    if (entries > limits.nodes) {
      throw error_at(source, line, 1, fmt::format("expands past the limit of {} values", limits.nodes));
    }
  }
}

/// After a colon it hides a key, which shows only at the next one.
std::optional<std::string> no_break_space_in(const Strings& lines, std::size_t last) {
  for (std::size_t number = 0; number <= last && number < lines.size(); ++number) {
    if (contains(lines[number], ":\u00a0") || trim(lines[number]).starts_with("\u00a0"))
      return fmt::format("line {} has a no-break space, as pasted from a web page; retype its spaces", number + 1);
  }
  return std::nullopt;
}

std::string explain(const YAML::Exception& error, std::string_view text) {
  const auto lines = split(text, '\n');
  const auto index = static_cast<std::size_t>(error.mark.line);
  const std::string line = index < lines.size() ? lines[index] : "";
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) return "indent with spaces; YAML forbids tabs";
  if (contains(line, "${") && contains(error.msg, "flow")) return "inside { } or [ ], put quotes around \"${...}\"";
  if (const auto hidden = no_break_space_in(lines, index)) return *hidden;
  if (line.starts_with("```")) return "this is a Markdown fence; remove it";
  if (error.msg == YAML::ErrorMsg::MAP_VALUE) {
    return "not valid YAML: no key can stand here. Is a colon missing in the line above, is this one indented too "
           "far, or does a value with \": \" in it need quotes?";
  }
  return "not valid YAML: " + error.msg;
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view key) const {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].text == key) return &items[i];
  }
  return nullptr;
}

const YamlNode& YamlNode::at(std::string_view key) const {
  if (const auto* value = find(key)) return *value;
  throw Error(fmt::format("the key \"{}\" is missing from the map on line {}", key, line));
}

std::vector<YamlNode> parse_yaml_documents(std::string_view text, const std::string& source, YamlLimits limits) {
  if (text.size() > limits.bytes) {
    throw UsageError(fmt::format("{} is larger than the limit of {}", source, format_size(limits.bytes)));
  }
  refuse_huge_flow_collections(text, source, limits);
  // YAML counts a lone CR as a line break, and yaml-cpp does not.
  const bool ends_lines_with_cr = !contains(text, "\n");
  std::istringstream stream(ends_lines_with_cr ? replace_all(std::string(text), "\r", "\n") : std::string(text));
  TreeBuilder builder(source, limits);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw error_at(source, error.mark.line + 1, error.mark.column + 1, explain(error, text));
  }
  return std::move(builder.documents);
}

YamlNode parse_yaml(std::string_view text, const std::string& source, YamlLimits limits) {
  auto documents = parse_yaml_documents(text, source, limits);
  if (documents.size() > 1) {
    throw error_at(source, documents[1].line, documents[1].column,
                   no_break_space_in(split(text, '\n'), documents[1].line)
                       .value_or("a second YAML document; only one is expected"));
  }
  return documents.empty() ? YamlNode() : std::move(documents.front());
}

}  // namespace k8slab
