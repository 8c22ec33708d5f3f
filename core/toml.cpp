#include "core/toml.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/error.h"

// toml++ asserts what bad input breaks, before the checks that report it. With NDEBUG it has the compiler assume the
// same.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

namespace k8slab {
namespace {

toml::table parse_toml(std::string_view text) {
  // The parser limits how deep values nest, but not how many parts a key has.
  constexpr std::size_t longest = 65536;
  constexpr long most_dots = 4096;
  if (text.size() > longest || std::ranges::count(text, '.') > most_dots)
    throw Error(fmt::format("more than the limit of {} characters, or of {} dots", longest, most_dots));
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("line {} of its TOML: {}", error.source().begin.line, error.description()));
  }
}

void merge_table(toml::table& table, const toml::table& patch) {
  for (const auto& [key, value] : patch) {
    if (auto* earlier = table[key].as_table(); earlier != nullptr && value.is_table()) {
      merge_table(*earlier, *value.as_table());
    } else {
      table.insert_or_assign(key, value);
    }
  }
}

}  // namespace

Strings keys_set_in_toml(std::string_view text, const Strings& keys) {
  const toml::table table = parse_toml(text);
  Strings found;
  std::ranges::copy_if(keys, std::back_inserter(found),
                       [&](const std::string& key) { return bool(table.at_path(key)); });
  return found;
}

std::string merged_toml(std::string_view text, const Strings& patches) {
  toml::table table = parse_toml(text);
  for (const auto& patch : patches) merge_table(table, parse_toml(patch));
  std::ostringstream merged;
  merged << table << "\n";
  return merged.str();
}

}  // namespace k8slab
