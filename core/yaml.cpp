#include "core/yaml.h"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/emittermanip.h>
#include <yaml-cpp/null.h>

#include <algorithm>
#include <set>

#include "core/go_yaml.h"
#include "core/text.h"

namespace k8slab {
namespace {

/// Marks a binary value that holds base64, and not a scalar as it was typed.
constexpr int base64_subtype = 1;

bool is_keyword(const std::string& text) {
  static const std::set<std::string> keywords{"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  return text.size() <= 5 && keywords.contains(lower(text));
}

bool may_be_number(const std::string& text) {
  return text.find_first_of("0123456789+-.") == 0 &&
         text.find_first_not_of("0123456789abcdefABCDEFxo_+-.:") == std::string::npos &&
         text.find_first_of("0123456789") != std::string::npos && std::ranges::count(text, '.') < 2;
}

Json plain_scalar(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  if (const auto number = parse_unsigned(text); number && std::to_string(*number) == text) return *number;
  if (is_keyword(text) || may_be_number(text)) return Json::binary({text.begin(), text.end()});
  return text;
}

bool is_safe_unquoted(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
  };
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/') &&
         std::ranges::all_of(text, is_safe) && !is_keyword(text);
}

/// yaml-cpp writes a block without indentation or chomping indicators, which suits only ordinary lines of text.
bool is_safe_as_block(const std::string& text) {
  return text.ends_with('\n') && !text.ends_with("\n\n") && !text.ends_with(" \n") && text[0] > ' ' &&
         std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
}

void emit_string(YAML::Emitter& out, const std::string& text) {
  if (!is_safe_unquoted(text)) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, item] : value.items()) {
      emit_string(out, key);
      emit(out, item);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const auto& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_null()) {
    out << YAML::Null;
  } else if (value.is_binary() && value.get_binary().has_subtype()) {
    out << YAML::SecondaryTag("binary") << YAML::DoubleQuoted << scalar_text(value);
  } else if (!value.is_string()) {
    out << scalar_text(value);
  } else if (const auto& text = value.get_ref<const std::string&>(); is_safe_as_block(text)) {
    out << YAML::Literal << text.substr(0, text.size() - 1);
  } else {
    emit_string(out, text);
  }
}

}  // namespace

Json to_tree(const YamlNode& node, const std::string& source) {
  if (node.kind == YamlNode::Kind::null) return nullptr;
  if (node.tag == YamlNode::Tag::binary) return Json::binary({node.text.begin(), node.text.end()}, base64_subtype);
  if (node.tag != YamlNode::Tag::none) return go_tree(node, source);
  if (node.kind == YamlNode::Kind::scalar) return node.quoted ? Json(node.text) : plain_scalar(node.text);
  Json tree = node.kind == YamlNode::Kind::map ? Json::object() : Json::array();
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    (tree.is_object() ? tree[node.keys[i].text] : tree[i]) = to_tree(node.items[i], source);
  }
  return tree;
}

std::string scalar_text(const Json& scalar) {
  if (scalar.is_binary()) return {scalar.get_binary().begin(), scalar.get_binary().end()};
  return scalar.is_string() ? scalar.get<std::string>() : scalar.dump();
}

std::string to_yaml(const Json& tree) {
  YAML::Emitter out;
  // Escaped, a character such as U+2028 cannot be taken for a line break.
  out.SetOutputCharset(YAML::EscapeNonAscii);
  emit(out, tree);
  return std::string(out.c_str()) + "\n";
}

std::string to_yaml_documents(const std::vector<Json>& trees) {
  Strings documents;
  for (const auto& tree : trees) documents.push_back(to_yaml(tree));
  return join(documents, "---\n");
}

void merge_tree(Json& base, const Json& patch) {
  if (base.is_object() && patch.is_object()) {
    for (const auto& [key, value] : patch.items()) {
      if (value.is_null()) {
        base.erase(key);
      } else {
        merge_tree(base[key], value);
      }
    }
  } else if (base.is_array() && patch.is_array()) {
    base.insert(base.end(), patch.begin(), patch.end());
  } else {
    base = patch;
  }
}

Json field_at(const Json& object, const std::string& pointer) {
  const Json::json_pointer place(pointer);
  return object.contains(place) ? object[place] : Json();
}

std::string text_at(const Json& object, const std::string& pointer) {
  const Json value = field_at(object, pointer);
  return value.is_null() ? "" : scalar_text(value);
}

}  // namespace k8slab
