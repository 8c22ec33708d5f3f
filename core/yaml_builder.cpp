#include "core/yaml_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "core/json.h"
#include "core/text.h"

namespace k8slab {
namespace {

using Kind = YamlNode::Kind;
using Tag = YamlNode::Tag;

bool is_base64(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::isspace(c) != 0 || c == '+' || c == '/' || c == '=';
  });
}

class JsonEvents : public Json::json_sax_t {
 public:
  explicit JsonEvents(YamlBuilder& builder) : builder_(builder) {}

  bool null() override { return builder_.null({}), true; }
  bool boolean(bool value) override { return plain(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return plain(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return plain(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const std::string& text) override { return plain(text); }
  bool string(std::string& text) override { return builder_.scalar({}, text, "!"), true; }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(std::string& text) override { return string(text); }
  bool start_object(std::size_t /*size*/) override { return builder_.open({}, Kind::map), true; }
  bool start_array(std::size_t /*size*/) override { return builder_.open({}, Kind::list), true; }
  bool end_object() override { return builder_.close(), true; }
  bool end_array() override { return end_object(); }
  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  bool plain(std::string text) { return builder_.scalar({}, std::move(text), "?"), true; }

  YamlBuilder& builder_;
};

}  // namespace

UsageError yaml_error(const std::string& source, YamlPlace place, const std::string& problem) {
  return UsageError(fmt::format("{}:{}:{}: {}", source, place.line, place.column, problem));
}

YamlBuilder::YamlBuilder(std::string source, Bytes size, YamlLimits limits, Dialect dialect)
    : source_(std::move(source)), limits_(limits), dialect_(dialect) {
  if (size > limits.bytes)
    throw UsageError(fmt::format("{} is larger than the limit of {}", source_, format_size(limits.bytes)));
}

void YamlBuilder::scalar(YamlPlace place, std::string text, std::string_view tag, const std::string& anchor) {
  static const std::map<std::string_view, Tag> types{{"tag:yaml.org,2002:binary", Tag::binary},
                                                     {"tag:yaml.org,2002:bool", Tag::boolean},
                                                     {"tag:yaml.org,2002:int", Tag::integer},
                                                     {"tag:yaml.org,2002:float", Tag::real}};
  if (tag == "tag:yaml.org,2002:null") return null(place, anchor);
  YamlNode node = node_at(place, Kind::scalar);
  if (const auto type = types.find(tag); type != types.end()) node.tag = type->second;
  node.quoted = tag != "?" && node.tag == Tag::none;
  if (node.tag == Tag::binary && !is_base64(text)) fail(node, "!!binary must be followed by base64");
  if (node.quoted && dialect_ == Dialect::own && tag != "!" && tag != "tag:yaml.org,2002:str")
    fail(node, fmt::format("the tag {} is not supported", tag));
  node.text = std::move(text);
  add(std::move(node), anchor);
}

void YamlBuilder::null(YamlPlace place, const std::string& anchor) {
  add(node_at(place, Kind::null), anchor);
}

void YamlBuilder::alias(YamlPlace place, const std::string& anchor) {
  const YamlNode node = node_at(place, Kind::null);
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) fail(node, "an alias refers to no anchor above it, or to the value that contains it");
  charge_for_copy(found->second, node, open_.size());
  add(found->second, {});
}

void YamlBuilder::open(YamlPlace place, Kind kind, const std::string& anchor) {
  open_.emplace_back(node_at(place, kind), anchor);
}

void YamlBuilder::close() {
  auto [node, anchor] = std::move(open_.back());
  open_.pop_back();
  add(node.kind == Kind::map ? with_merges_expanded(std::move(node)) : std::move(node), anchor);
}

void YamlBuilder::fail(const YamlNode& place, const std::string& problem) const {
  throw yaml_error(source_, {place.line, place.column}, problem);
}

void YamlBuilder::charge(std::size_t nodes, const YamlNode& place, std::size_t depth) {
  if (depth > limits_.depth) fail(place, fmt::format("nested deeper than the limit of {} levels", limits_.depth));
  nodes_ += nodes;
  if (nodes_ > limits_.nodes) fail(place, fmt::format("expands past the limit of {} values", limits_.nodes));
}

void YamlBuilder::charge_for_copy(const YamlNode& node, const YamlNode& place, std::size_t depth) {
  charge(1 + node.text.size() / 128, place, depth);
  for (const auto& key : node.keys) charge_for_copy(key, place, depth + 1);
  for (const auto& item : node.items) charge_for_copy(item, place, depth + 1);
}

YamlNode YamlBuilder::node_at(YamlPlace place, Kind kind) {
  YamlNode node{.kind = kind, .line = place.line, .column = place.column};
  charge(1, node, open_.size() + (kind == Kind::list || kind == Kind::map ? 1 : 0));
  return node;
}

/// For Go, a key may be repeated and the last one counts, also if it comes from a merge.
YamlNode YamlBuilder::with_merges_expanded(YamlNode map) const {
  YamlNode result{.kind = Kind::map, .line = map.line, .column = map.column};
  std::map<std::string, int> first_line;
  const auto take = [&](YamlNode& from, std::size_t i) {
    result.keys.push_back(std::move(from.keys[i]));
    result.items.push_back(std::move(from.items[i]));
  };
  std::vector<YamlNode> merged;
  const auto take_merged = [&] {
    for (auto& other : std::exchange(merged, {})) {
      if (other.kind != Kind::map) fail(other, "<< takes a map, or a list of maps");
      for (std::size_t i = 0; i < other.keys.size(); ++i) {
        if (dialect_ == Dialect::go || first_line.emplace(other.keys[i].text, 0).second) take(other, i);
      }
    }
  };
  for (std::size_t i = 0; i < map.keys.size(); ++i) {
    const YamlNode& key = map.keys[i];
    if (key.kind != Kind::scalar) fail(key, "a key must be text; quote a value that starts with { or [");
    if (key.text == "<<" && !key.quoted) {
      YamlNode& value = map.items[i];
      if (value.kind == Kind::list) std::ranges::move(value.items, std::back_inserter(merged));
      if (value.kind != Kind::list) merged.push_back(std::move(value));
      if (dialect_ == Dialect::own) continue;
      std::ranges::reverse(merged);
      take_merged();
      continue;
    }
    if (dialect_ == Dialect::own && !first_line.emplace(key.text, key.line).second)
      fail(key, fmt::format("\"{}\" is given twice, on lines {} and {}", key.text, first_line[key.text], key.line));
    take(map, i);
  }
  take_merged();
  return result;
}

void YamlBuilder::add(YamlNode node, const std::string& anchor) {
  if (!anchor.empty()) {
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

std::optional<std::vector<YamlNode>> json_documents(std::string_view text, YamlBuilder builder) {
  const auto start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (start == std::string_view::npos || text[start] != '{') return std::nullopt;
  std::istringstream stream{std::string(text)};
  JsonEvents events(builder);
  while (!(stream >> std::ws).eof()) {
    if (!Json::sax_parse(stream, &events, Json::input_format_t::json, false)) return std::nullopt;
  }
  return std::move(builder.documents);
}

std::optional<std::string> slip_before(std::string_view text, int line) {
  Strings lines = split(text, '\n');
  lines.resize(std::max(line, 1));
  const std::string& last = lines.back();
  if (contains(last.substr(0, last.find_first_not_of(" \t")), "\t")) return "indent with spaces; YAML forbids tabs";
  // After a colon it hides a key, which shows only at the next one.
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (contains(lines[index], ":\u00a0") || trim(lines[index]).starts_with("\u00a0"))
      return fmt::format("line {} has a no-break space, as pasted from a web page; retype its spaces", index + 1);
  }
  if (last.starts_with("```")) return "this is a Markdown fence; remove it";
  return std::nullopt;
}

}  // namespace k8slab
