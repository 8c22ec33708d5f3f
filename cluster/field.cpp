#include "cluster/field.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/variables.h"
#include "core/error.h"
#include "core/folders.h"
#include "core/go_yaml.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

/// Whether any reader would write the number or the switch back as this same text.
bool survives_as_a_value(const std::string& text) {
  const Json value = Json::parse(text.size() < 16 ? text : "", nullptr, false);
  return (value.is_number() || value.is_boolean()) && value.dump() == text && !text.ends_with(".0");
}

}  // namespace

bool has_only(const std::string& text, const std::string& punctuation) {
  return lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789" + punctuation) == std::string::npos;
}

bool is_dns_label(std::string_view text) {
  return !text.empty() && text.size() <= 63 && text.front() != '-' && text.back() != '-' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

void Reading::throw_problems() const {
  constexpr std::size_t most_listed = 50;
  Strings lines;
  for (const auto& [file, line, column, problem] : problems) {
    if (lines.size() == most_listed) {
      lines.push_back(fmt::format("and {} more", problems.size() - most_listed));
      break;
    }
    lines.push_back(fmt::format("{}:{}:{}: {}", file, line, column, problem));
  }
  if (!lines.empty()) throw UsageError(join(lines, "\n"));
}

Field::Field(Reading& reading, Reading::Document document)
    : reading_(&reading),
      document_(&reading.documents.emplace_back(std::move(document))),
      node_(&document_->root),
      place_(node_) {
  check_encoding(*node_);
}

void Field::check_encoding(const YamlNode& node) const {
  if (as_utf8(node.text) != node.text) child(&node, "").fail("this is not UTF-8; save the file in that encoding");
  for (const auto& key : node.keys) check_encoding(key);
  for (const auto& item : node.items) check_encoding(item);
}

Field Field::child(const YamlNode* node, std::string path) const {
  Field field = *this;
  field.node_ = node;
  if (field) field.place_ = node;
  field.path_ = std::move(path);
  return field;
}

void Field::fail(const std::string& problem) const {
  reading_->problems.emplace(document_->name, place_->line, place_->column,
                             path_.empty() ? problem : path_ + ": " + problem);
}

void Field::warn(const std::string& warning) const {
  reading_->warnings.push_back(fmt::format("{}:{}:{}: {}", document_->name, place_->line, place_->column, warning));
}

bool Field::expect_map() const {
  if (*this && !is_map()) fail("expected keys with values, as in `key: value`");
  return is_map();
}

Field Field::operator[](const std::string& key) const {
  const std::string path = path_.empty() ? key : path_ + "." + key;
  for (std::size_t i = 0; is_map() && i < node_->keys.size(); ++i) {
    if (lower(node_->keys[i].text) == lower(key)) return child(&node_->items[i], path);
  }
  return child(nullptr, path);
}

Field Field::required(const std::string& key) const {
  Field field = (*this)[key];
  if (!field && (is_map() || !*this)) fail(fmt::format("the key \"{}\" is required", key));
  return field;
}

void Field::refuse_keys(const Strings& keys, const std::string& reason) const {
  for (const auto& key : keys) {
    if (const Field given = (*this)[key]) given.fail(reason);
  }
}

void Field::allow_keys(const Strings& keys) const {
  if (!expect_map()) return;
  std::map<std::string, int> first_line;
  for (const auto& key : node_->keys) {
    const Field place = child(&key, path_);
    if (std::ranges::none_of(keys, [&](const auto& known) { return lower(known) == lower(key.text); })) {
      place.fail(fmt::format("unknown key \"{}\"; {}", key.text, suggest(key.text, keys)));
    } else if (const auto [first, added] = first_line.emplace(lower(key.text), key.line); !added) {
      place.fail(fmt::format("\"{}\" is given twice, on lines {} and {}", key.text, first->second, key.line));
    }
  }
}

std::vector<std::pair<std::string, Field>> Field::entries() const {
  std::vector<std::pair<std::string, Field>> entries;
  if (!expect_map()) return entries;
  for (std::size_t i = 0; i < node_->keys.size(); ++i) {
    const auto& key = node_->keys[i].text;
    entries.emplace_back(key, child(&node_->items[i], path_.empty() ? key : path_ + "." + key));
  }
  return entries;
}

std::vector<Field> Field::items() const {
  if (!*this) return {};
  if (node_->kind != YamlNode::Kind::list) return {*this};
  std::vector<Field> items;
  for (const auto& item : node_->items) {
    const Field field = child(&item, fmt::format("{}[{}]", path_, &item - node_->items.data()));
    if (field) items.push_back(field);
  }
  return items;
}

std::optional<std::string> Field::scalar() const {
  if (!*this) return std::nullopt;
  if (node_->kind != YamlNode::Kind::scalar) {
    fail(fmt::format("expected a single value, got a {}", is_map() ? "map" : "list"));
    return std::nullopt;
  }
  try {
    std::string text = trim(filled(node_->text, reading_->variables));
    if (std::ranges::none_of(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; })) return text;
    fail("the value holds a control character");
  } catch (const UsageError& error) {
    fail(error.message);
  }
  return std::nullopt;
}

std::string Field::text(const std::string& fallback) const {
  return scalar().value_or(fallback);
}

std::string Field::label(const std::string& fallback) const {
  const auto parse = [](const std::string& text) {
    return is_dns_label(lower(text)) ? std::optional(lower(text)) : std::nullopt;
  };
  return parsed(parse, "a name of at most 63 letters, digits and inner hyphens").value_or(fallback);
}

std::string Field::choice(const Strings& options, const std::string& fallback) const {
  const auto given = scalar();
  if (!given) return fallback;
  for (const auto& option : options) {
    if (lower(option) == lower(*given)) return option;
  }
  fail(fmt::format("unknown value \"{}\"; {}", *given, suggest(*given, options)));
  return fallback;
}

bool Field::boolean(bool fallback) const {
  const auto parse = [](const std::string& text) -> std::optional<bool> {
    const auto word = lower(text);
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    return std::nullopt;
  };
  return parsed(parse, "true or false").value_or(fallback);
}

int Field::integer(int fallback, int least, int most) const {
  const auto parse = [&](const std::string& text) -> std::optional<int> {
    const auto number = parse_unsigned(text);
    if (!number || std::cmp_less(*number, least) || std::cmp_greater(*number, most)) return std::nullopt;
    return static_cast<int>(*number);
  };
  return parsed(parse, fmt::format("a whole number from {} to {}", least, most)).value_or(fallback);
}

Bytes Field::size(Bytes fallback, std::optional<Bytes> bare_unit) const {
  const auto parse = [&](const std::string& text) { return parse_size(text, bare_unit); };
  // libvirt and QEMU round sizes, and a rounded size would look like a change on the next run.
  return (parsed(parse, "a size with a unit, such as 4GiB").value_or(fallback) + MiB - 1) / MiB * MiB;
}

std::optional<Ip> Field::ipv4() const {
  const auto address = ip();
  if (!address || !address->v6) return address;
  fail("expected an IPv4 address; IPv6 addresses follow from it");
  return std::nullopt;
}

Path Field::path() const {
  return (document_->folder / expand_home(text())).lexically_normal();
}

std::string Field::file_content() const {
  try {
    return scalar() ? read_file(path(), 16 * MiB) : "";
  } catch (const Error& error) {
    fail(error.message);
    return {};
  }
}

std::string Field::document_text() const {
  return is_block() ? node_->text : file_content();
}

std::vector<Field> Field::documents() const {
  return documents_as(Dialect::own);
}

std::vector<Field> Field::value_documents() const {
  return documents_as(Dialect::go);
}

std::vector<Field> Field::documents_as(Dialect dialect) const {
  const bool are_values = dialect == Dialect::go;
  std::vector<Field> documents;
  const auto add = [&](const Field& document) {
    const Field first = document.is_list() && !document.items().empty() ? document.items().front() : document;
    if (first["op"] && !are_values) {
      document.fail("this is a JSON patch; write it as a map to merge, such as {machine: {sysctls: {...}}} for Talos");
    } else if (document.expect_map()) {
      documents.push_back(document);
    }
  };
  for (const auto& item : items()) {
    if (item.is_map()) {
      add(item);
      continue;
    }
    try {
      // Blank lines in front give a block's mistakes their lines in the cluster file.
      const bool is_inline = item.is_block();
      const std::string content = std::string(is_inline ? item.node_->line : 0, '\n') + item.document_text();
      const std::string name = is_inline ? document_->name : item.path().string();
      const Path folder = is_inline ? document_->folder : item.path().parent_path();
      for (auto& root : are_values ? parse_go_yaml(content, name) : parse_yaml_documents(content, name))
        add(Field(*reading_, {name, folder, std::move(root), are_values && !is_inline}));
    } catch (const UsageError& error) {
      item.fail(error.message);
    }
  }
  return documents;
}

Field Field::other_document(const Path& file) const {
  return {*reading_, {file, file.parent_path(), parse_yaml(read_file(file), file)}};
}

std::string Field::filled(const std::string& text, const StringMap& variables) const {
  std::string result = (document_->is_foreign ? substitute_known : substitute)(text, variables);
  if (result != replace_all(text, "$${", "${")) ++reading_->substitutions;
  return result;
}

void Field::fill_within(YamlNode& node, const StringMap& variables, Dialect dialect) const {
  for (auto& item : node.items) fill_within(item, variables, dialect);
  if (!contains(node.text, "${")) return;
  const Field place = child(&node, path_);
  try {
    node.text = filled(node.text, variables);
  } catch (const UsageError& error) {
    return place.fail(error.message);
  }
  if (node.quoted || node.tag != YamlNode::Tag::none) return;
  // A patch's fields have types of their own, and a chart's values have none.
  node.quoted = dialect == Dialect::go || !survives_as_a_value(node.text);
  if (node.quoted && node.text == "false")
    place.warn("a variable is text, and a template takes the text \"false\" for true; put !!bool in front of it");
}

Json Field::tree_as(Dialect dialect, StringMap variables) const {
  if (!*this) return nullptr;
  variables.insert(reading_->variables.begin(), reading_->variables.end());
  YamlNode copy = *node_;
  fill_within(copy, variables, dialect);
  try {
    return (dialect == Dialect::go ? go_tree : to_tree)(copy, document_->name);
  } catch (const UsageError& error) {
    fail(error.message);
    return Json::object();
  }
}

Json Field::tree(const StringMap& more_variables) const {
  return tree_as(Dialect::own, more_variables);
}

Json Field::values() const {
  return tree_as(Dialect::go, {});
}

}  // namespace k8slab
