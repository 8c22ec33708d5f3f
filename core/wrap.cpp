#include "core/wrap.h"

#include <algorithm>

#include "core/text.h"

namespace k8slab {
namespace {

std::size_t width_of(std::string_view text) {
  const auto starts_a_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80; };
  return std::ranges::count_if(without_control_codes(text), starts_a_character);
}

std::string wrap_line(std::string_view line, std::size_t width) {
  if (width_of(line) <= width) return std::string(line);
  const std::size_t gap = line.rfind("  ");
  const std::size_t last_column = gap == std::string_view::npos ? 0 : gap + 2;
  const std::size_t indent = last_column <= width / 2 ? last_column : 4;
  std::string wrapped(line.substr(0, last_column));
  std::size_t used = width_of(wrapped);
  bool is_quoted = false;
  for (std::size_t start = last_column, end = start; end <= line.size(); ++end) {
    if (end < line.size() && line[end] == '`') is_quoted = !is_quoted;
    if (end < line.size() && (line[end] != ' ' || is_quoted)) continue;
    const std::string_view word = line.substr(start, end - start);
    const bool is_first = start == last_column;
    if (used > indent && used + (is_first ? 0 : 1) + width_of(word) > width) {
      wrapped += "\n" + std::string(indent, ' ');
      used = indent;
    } else if (!is_first) {
      wrapped += ' ';
      ++used;
    }
    wrapped += word;
    used += width_of(word);
    start = end + 1;
  }
  return wrapped;
}

}  // namespace

std::string wrap(std::string_view text, std::size_t width) {
  Strings lines = split(text, '\n');
  for (auto& line : lines) line = wrap_line(line, width);
  return join(lines, "\n");
}

}  // namespace k8slab
