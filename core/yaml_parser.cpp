#include "core/yaml_parser.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <bit>
#include <sstream>
#include <utility>

#include "core/text.h"
#include "core/yaml_builder.h"

namespace k8slab {
namespace {

YamlPlace place_of(const YAML::Mark& mark) {
  return {mark.line + 1, mark.column + 1};
}

std::string name_of(YAML::anchor_t anchor) {
  return anchor == YAML::NullAnchor ? "" : std::to_string(anchor);
}

/// yaml-cpp gives the escapes \_ and \N as single bytes of Latin-1.
std::string with_whole_characters(const std::string& text) {
  std::string whole;
  int owed = 0;
  for (const char byte : text) {
    if (owed == 0 && (byte == '\xA0' || byte == '\x85')) whole += '\xC2';
    whole += byte;
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    owed = std::max(ones == 1 ? owed - 1 : ones - 1, 0);
  }
  return whole;
}

/// yaml-cpp's own tree has no limits, and hides repeated keys.
class YamlCppEvents : public YAML::EventHandler {
 public:
  YamlCppEvents(YamlBuilder& builder, std::string_view text)
      : builder_(builder), has_broken_escapes_(contains(text, "\\_") || contains(text, "\\N")) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma, yaml-cpp would start one empty document after another without end.
    if (std::exchange(document_start_, mark.pos) == mark.pos) throw YAML::Exception(mark, "a stray character");
    builder_.begin_document();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    builder_.null(place_of(mark), name_of(anchor));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    builder_.scalar(place_of(mark), has_broken_escapes_ ? with_whole_characters(value) : value, tag, name_of(anchor));
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    builder_.alias(place_of(mark), name_of(anchor));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    builder_.open(place_of(mark), YamlNode::Kind::list, name_of(anchor));
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    builder_.open(place_of(mark), YamlNode::Kind::map, name_of(anchor));
  }
  void OnSequenceEnd() override { builder_.close(); }
  void OnMapEnd() override { builder_.close(); }

 private:
  YamlBuilder& builder_;
  bool has_broken_escapes_;
  int document_start_ = -1;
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
      throw yaml_error(source, {line, 1}, fmt::format("nested deeper than the limit of {} levels", limits.depth));
    }
    if (entries > limits.nodes) {
      throw yaml_error(source, {line, 1}, fmt::format("expands past the limit of {} values", limits.nodes));
    }
  }
}

std::string explain(const YAML::Exception& error, std::string_view text) {
  const auto lines = split(text, '\n');
  const auto index = static_cast<std::size_t>(error.mark.line);
  const std::string line = index < lines.size() ? lines[index] : "";
  if (contains(line, "${") && contains(error.msg, "flow")) return "inside { } or [ ], put quotes around \"${...}\"";
  if (const auto slip = slip_before(text, error.mark.line + 1)) return *slip;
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
  const YamlBuilder fresh(source, text.size(), limits, Dialect::own);
  refuse_huge_flow_collections(text, source, limits);
  // YAML counts a lone CR as a line break, and yaml-cpp does not.
  const bool ends_lines_with_cr = !contains(text, "\n");
  std::istringstream stream(ends_lines_with_cr ? replace_all(std::string(text), "\r", "\n") : std::string(text));
  YamlBuilder builder = fresh;
  YamlCppEvents events(builder, text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const YAML::Exception& error) {
    // Only as a last resort, since it does not know the lines that its values stood on.
    if (auto documents = json_documents(text, fresh)) return std::move(*documents);
    throw yaml_error(source, place_of(error.mark), explain(error, text));
  }
  return std::move(builder.documents);
}

YamlNode parse_yaml(std::string_view text, const std::string& source, YamlLimits limits) {
  auto documents = parse_yaml_documents(text, source, limits);
  if (documents.size() > 1) {
    const YamlPlace second{documents[1].line, documents[1].column};
    throw yaml_error(source, second,
                     slip_before(text, second.line).value_or("a second YAML document; only one is expected"));
  }
  return documents.empty() ? YamlNode() : std::move(documents.front());
}

}  // namespace k8slab
