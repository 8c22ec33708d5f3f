#include "core/go_yaml.h"

#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <regex>
#include <utility>

#include "core/digest.h"
#include "core/handle.h"
#include "core/text.h"
#include "core/yaml.h"
#include "core/yaml_builder.h"

namespace k8slab {
namespace {

std::string text_of(const yaml_char_t* text) {
  return text == nullptr ? "" : std::bit_cast<const char*>(text);
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

void pass_on(const yaml_event_t& event, YamlBuilder& builder) {
  const YamlPlace place{static_cast<int>(event.start_mark.line) + 1, static_cast<int>(event.start_mark.column) + 1};
  if (event.type == YAML_SCALAR_EVENT) {
    const auto& scalar = event.data.scalar;
    std::string text(std::bit_cast<const char*>(scalar.value), scalar.length);
    const bool is_plain = scalar.tag == nullptr && scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_plain && is_among(text, {"", "~", "null", "Null", "NULL"}))
      return builder.null(place, text_of(scalar.anchor));
    const std::string tag = is_plain ? "?" : scalar.tag == nullptr ? "!" : text_of(scalar.tag);
    builder.scalar(place, std::move(text), tag, text_of(scalar.anchor));
  } else if (event.type == YAML_MAPPING_START_EVENT) {
    builder.open(place, YamlNode::Kind::map, text_of(event.data.mapping_start.anchor));
  } else if (event.type == YAML_SEQUENCE_START_EVENT) {
    builder.open(place, YamlNode::Kind::list, text_of(event.data.sequence_start.anchor));
  } else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
    builder.close();
  } else if (event.type == YAML_ALIAS_EVENT) {
    builder.alias(place, text_of(event.data.alias.anchor));
  } else if (event.type == YAML_DOCUMENT_START_EVENT) {
    builder.begin_document();
  }
}

UsageError syntax_error(const yaml_parser_t& parser, std::string_view text, const std::string& source) {
  const std::string problem = fmt::format("not valid YAML: {}", parser.problem != nullptr ? parser.problem : "");
  if (parser.error == YAML_READER_ERROR) {
    const auto line = std::ranges::count(text.substr(0, parser.problem_offset), '\n') + 1;
    return yaml_error(source, {static_cast<int>(line), 1}, problem + "; save the file as plain text in UTF-8");
  }
  // A bracket or a quote that was left open is missed only past the last line.
  const auto last_line = std::ranges::count(text.substr(0, text.find_last_not_of(" \t\r\n")), '\n');
  const auto is_in_text = [&](const yaml_mark_t& it) { return std::cmp_less_equal(it.line, last_line); };
  const yaml_mark_t& mark = is_in_text(parser.problem_mark) ? parser.problem_mark : parser.context_mark;
  const YamlPlace place = is_in_text(mark)
                              ? YamlPlace{static_cast<int>(mark.line) + 1, static_cast<int>(mark.column) + 1}
                              : YamlPlace{static_cast<int>(last_line) + 1, 1};
  return yaml_error(source, place, slip_before(text, place.line).value_or(problem));
}

/// As strconv.ParseInt and ParseUint have it, with the base taken from the prefix.
Json go_integer(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  const bool has_sign = is_negative || text.starts_with('+');
  text.remove_prefix(has_sign ? 1 : 0);
  const std::string prefix = lower(text.substr(0, 2));
  const int named_base = prefix == "0x" ? 16 : prefix == "0o" ? 8 : prefix == "0b" ? 2 : 0;
  const auto size = named_base != 0 ? parse_unsigned(text.substr(2), named_base)
                                    : parse_unsigned(text, text.starts_with('0') ? 8 : 10);
  const std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  if (!size || (has_sign && *size > largest + (is_negative ? 1 : 0))) return nullptr;
  return is_negative ? Json(static_cast<std::int64_t>(0 - *size)) : Json(*size);
}

Json go_real(const std::string& text) {
  static const std::regex form(R"([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)");
  // std::regex recurses for each character.
  if (text.size() > 400 || text.find_first_not_of("0123456789+-.eE") != std::string::npos ||
      !std::regex_match(text, form))
    return nullptr;
  const double value = std::strtod(text.c_str(), nullptr);
  return std::isinf(value) ? Json() : Json(value);
}

Json go_plain(const std::string& text) {
  if (is_among(text, {"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"})) return true;
  if (is_among(text, {"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"})) return false;
  if (text.find_first_of("0123456789+-.") != 0) return text;
  if (is_among(text, {".nan", ".NaN", ".NAN"})) return std::numeric_limits<double>::quiet_NaN();
  if (is_among(text.substr(text.find_first_of("+-") == 0 ? 1 : 0), {".inf", ".Inf", ".INF"}))
    return std::numeric_limits<double>::infinity();
  const std::string digits = text.starts_with('.') ? text : replace_all(text, "_", "");
  if (Json number = go_integer(digits); !number.is_null()) return number;
  if (Json number = go_real(digits); !number.is_null()) return number;
  return text;
}

Json go_scalar(const YamlNode& node, const std::string& source) {
  using enum YamlNode::Tag;
  if (node.quoted) return node.text;
  const auto mistake = [&](const std::string& problem) {
    return yaml_error(source, {node.line, node.column}, problem);
  };
  if (node.tag == binary) {
    const auto bytes = from_base64(node.text);
    if (!bytes) throw mistake("!!binary must be followed by base64");
    return as_utf8(*bytes);
  }
  Json value = go_plain(node.text);
  if (node.tag == boolean && !value.is_boolean()) throw mistake("!!bool must be followed by true or false");
  if (node.tag == integer && !value.is_number_integer()) throw mistake("!!int must be followed by a whole number");
  if (node.tag == real && !value.is_number()) throw mistake("!!float must be followed by a number");
  if (value.is_number_float() && !std::isfinite(value.get<double>()))
    throw mistake(node.text + " is no number that JSON has; put quotes around it");
  return value;
}

std::string go_key(const Json& scalar) {
  if (!scalar.is_number_float()) return scalar_text(scalar);
  const auto value = scalar.get<float>();
  const bool has_exponent = value != 0 && (std::abs(value) < 1e-4F || std::abs(value) >= 1e6F);
  std::array<char, 32> text{};
  std::to_chars(text.data(), &text.back(), value,
                has_exponent ? std::chars_format::scientific : std::chars_format::fixed);
  return text.data();
}

}  // namespace

std::vector<YamlNode> parse_go_yaml(std::string_view text, const std::string& source, YamlLimits limits) {
  YamlBuilder builder(source, text.size(), limits, Dialect::go);
  if (text.empty()) return {};
  if (auto documents = json_documents(text, builder)) return std::move(*documents);
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const Handle<yaml_parser_t, yaml_parser_delete> parser_in_use(&parser);
  yaml_parser_set_input_string(&parser, std::bit_cast<const unsigned char*>(text.data()), text.size());
  while (true) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) throw syntax_error(parser, text, source);
    const Handle<yaml_event_t, yaml_event_delete> event_in_use(&event);
    if (event.type == YAML_STREAM_END_EVENT) return std::move(builder.documents);
    pass_on(event, builder);
  }
}

Json go_tree(const YamlNode& node, const std::string& source) {
  if (node.kind == YamlNode::Kind::null) return nullptr;
  if (node.kind == YamlNode::Kind::scalar) {
    Json value = go_scalar(node, source);
    // Go's JSON writes such a number without a fraction, so a field of integers takes it.
    const double number = value.is_number_float() ? value.get<double>() : 0.5;
    return number == std::trunc(number) && std::abs(number) < 0x1p53 ? Json(static_cast<std::int64_t>(number)) : value;
  }
  Json tree = node.kind == YamlNode::Kind::map ? Json::object() : Json::array();
  for (std::size_t i = 0; i < node.items.size(); ++i)
    (tree.is_object() ? tree[go_key(go_scalar(node.keys[i], source))] : tree[i]) = go_tree(node.items[i], source);
  return tree;
}

std::string to_go_yaml(const Json& tree) {
  // YAML refuses these characters, or takes them for line breaks. It also refuses JSON's escapes for those past U+FFFF.
  std::string text = replace_all(tree.dump(), "\x7F", "\\u007f");
  for (int code = 0x80; code < 0xA0 && contains(text, "\xC2"); ++code)
    text = replace_all(std::move(text), std::string{'\xC2', static_cast<char>(code)}, fmt::format("\\u{:04x}", code));
  for (const auto& [character, escape] : std::map<std::string, std::string>{{"\u2028", "\\u2028"},
                                                                            {"\u2029", "\\u2029"},
                                                                            {"\uFEFF", "\\ufeff"},
                                                                            {"\xEF\xBF\xBE", "\\ufffe"},
                                                                            {"\xEF\xBF\xBF", "\\uffff"}})
    text = replace_all(std::move(text), character, escape);
  return text;
}

}  // namespace k8slab
