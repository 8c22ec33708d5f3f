#include "core/yaml_edit.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

YamlNode parse_edited(const std::string& text) {
  return parse_yaml(text, "the edited text", {.bytes = 64 * MiB});
}

/// What only looks like one, inside a string, is kept as a comment too.
std::string comment_in(const std::string& line) {
  for (auto hash = line.find('#'); hash != std::string::npos; hash = line.find('#', hash + 1)) {
    if (hash == 0 || line[hash - 1] == ' ' || line[hash - 1] == '\t') return trim(line.substr(hash));
  }
  return "";
}

/// Works from the last line upwards, so that the parser's line numbers stay true.
class LineEditor {
 public:
  explicit LineEditor(const std::string& text)
      : lines_(split(replace_all(text, "\r\n", "\n"), '\n')), line_end_(contains(text, "\r\n") ? "\r\n" : "\n") {
    if (lines_.back().empty()) lines_.pop_back();
  }

  std::size_t size() const { return lines_.size(); }
  std::string text() const { return join(lines_, line_end_) + line_end_; }

  /// False, with nothing changed, unless the node is a block collection of the wanted kind within these lines.
  bool edit(const YamlNode& node, const Json& wanted, std::size_t begin, std::size_t end) {
    const bool is_map = node.kind == YamlNode::Kind::map;
    if (node.items.empty() || wanted.empty() || !(is_map ? wanted.is_object() : wanted.is_array())) return false;
    std::vector<std::size_t> starts;
    for (const auto& entry : is_map ? node.keys : node.items) {
      const auto start = static_cast<std::size_t>(entry.line - 1);
      if (start < begin || start >= end || (!is_map && !trim(lines_[start]).starts_with('-'))) return false;
      starts.push_back(start);
      begin = start + 1;
    }
    starts.push_back(end);
    if (is_map) {
      edit_map(node, wanted, starts);
    } else {
      edit_list(node, wanted, starts);
    }
    return true;
  }

  /// With the YAML of `entries`, if it has any. The comments stay.
  void replace(std::size_t begin, std::size_t end, const Json& entries, const std::string& indent) {
    Strings added = entries.empty() ? Strings() : split(trim(to_yaml(entries)), '\n');
    Strings comments;
    for (std::size_t index = begin; index < end; ++index) comments.push_back(comment_in(lines_[index]));
    std::erase(comments, "");
    const bool stays_one_line = added.size() == 1 && end == begin + 1 && !comments.empty();
    if (stays_one_line) {
      added.front() += " " + comments.front();
    } else {
      added.insert(added.begin(), comments.begin(), comments.end());
    }
    for (auto& line : added) line.insert(0, indent);
    const auto at = [&](std::size_t index) { return lines_.begin() + static_cast<std::ptrdiff_t>(index); };
    lines_.erase(at(begin), at(end));
    lines_.insert(at(begin), added.begin(), added.end());
  }

 private:
  std::string indent_of(std::size_t line) const { return lines_[line].substr(0, lines_[line].find_first_not_of(' ')); }

  /// Comments and blank lines before the next entry are that one's.
  std::size_t end_before(std::size_t next) const {
    const auto has_no_value = [](const std::string& line) { return line.empty() || line.starts_with('#'); };
    while (next > 1 && has_no_value(trim(lines_[next - 1]))) --next;
    return next;
  }

  void edit_map(const YamlNode& node, const Json& wanted, const std::vector<std::size_t>& starts) {
    const std::string indent = indent_of(starts.front());
    Json added = wanted;
    for (const auto& key : node.keys) added.erase(key.text);
    std::vector<std::size_t> ends;
    for (std::size_t index = 1; index < starts.size(); ++index) ends.push_back(end_before(starts[index]));
    replace(ends.back(), ends.back(), added, indent);
    for (std::size_t index = node.keys.size(); index-- > 0;) {
      const std::string& key = node.keys[index].text;
      if (!wanted.contains(key)) {
        replace(starts[index], ends[index], {}, indent);
      } else if (wanted[key] != to_tree(node.items[index]) &&
                 !edit(node.items[index], wanted[key], starts[index] + 1, ends[index])) {
        replace(starts[index], ends[index], {{key, wanted[key]}}, indent);
      }
    }
  }

  /// Keeps the items that `wanted` starts with, in their order, and appends the rest.
  void edit_list(const YamlNode& node, Json wanted, const std::vector<std::size_t>& starts) {
    const std::string indent = indent_of(starts.front());
    std::vector<std::pair<std::size_t, std::size_t>> removed;
    for (std::size_t index = 0; index < node.items.size(); ++index) {
      if (!wanted.empty() && wanted.front() == to_tree(node.items[index])) {
        wanted.erase(0);
      } else {
        removed.emplace(removed.begin(), starts[index], end_before(starts[index + 1]));
      }
    }
    replace(starts.back(), starts.back(), wanted, indent);
    for (const auto& [begin, end] : removed) replace(begin, end, {}, indent);
  }

  Strings lines_;
  std::string line_end_;
};

bool reads_as(const std::string& text, const Json& wanted) {
  try {
    return to_tree(parse_edited(text)) == wanted;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace

std::string edited_yaml(const std::string& text, const Json& wanted) {
  if (LineEditor editor(text);
      editor.edit(parse_edited(text), wanted, 0, editor.size()) && reads_as(editor.text(), wanted))
    return editor.text();
  // Flow style, or anchors.
  LineEditor editor(text);
  editor.replace(0, editor.size(), wanted, "");
  return editor.text();
}

}  // namespace k8slab
