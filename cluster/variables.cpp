#include "cluster/variables.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"

namespace k8slab {
namespace {

constexpr Bytes longest_result = 4 * MiB;
constexpr std::size_t longest_name = 256;

UsageError unknown_variable(const std::string& name, const StringMap& variables) {
  if (name.starts_with("node.") && !variables.contains("node.name")) {
    return UsageError(fmt::format("${{{}}} has a value only in cloudInit and in Talos patches", name));
  }
  Strings known;
  for (const auto& [key, value] : variables) known.push_back(key);
  const auto meant = nearest(name, known);
  return UsageError(
      fmt::format("unknown variable ${{{0}}}; {1} To keep it as it is, as for a shell, write $${{{0}}}", name,
                  meant ? fmt::format("did you mean ${{{}}}?", *meant) : "define it under vars, or with --var."));
}

/// Stricter than `nearest`, since ${TAG} beside ${tag}, or ${cluster_name}, is likely a shell's or a dashboard's.
bool is_typo_of(const std::string& name, const std::string& known) {
  if (std::min(name.size(), known.size()) < 3 || contains(name, ".") != contains(known, ".")) return false;
  const std::size_t distance = edit_distance(name, known);
  return distance == 1 || (distance == 2 && std::ranges::is_permutation(name, known));
}

bool is_meant_for_k8slab(const std::string& name, const StringMap& variables) {
  return variables.contains(name) ||
         std::ranges::any_of(variables, [&](const auto& variable) { return is_typo_of(name, variable.first); });
}

std::string substitute_where(std::string_view text, const StringMap& variables, bool leaves_others) {
  std::string result;
  for (auto start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    result += text.substr(0, start);
    const auto end = text.substr(0, start + longest_name).find('}', start);
    const bool is_closed = end != std::string_view::npos;
    const std::string name = is_closed ? trim(text.substr(start + 2, end - start - 2)) : "";
    const bool is_left = leaves_others && !is_meant_for_k8slab(name, variables);
    if (is_left || (start > 0 && text[start - 1] == '$')) {
      result += is_left ? "${" : "{";
      text.remove_prefix(start + 2);
      continue;
    }
    if (!is_closed) throw UsageError("${ is not closed; write $${ to keep it as it is");
    const auto found = variables.find(name);
    if (found == variables.end()) throw unknown_variable(name, variables);
    result += found->second;
    if (result.size() > longest_result)
      throw UsageError("variables expand this value past " + format_size(longest_result));
    text.remove_prefix(end + 1);
  }
  return result += text;
}

}  // namespace

std::string substitute(std::string_view text, const StringMap& variables) {
  return substitute_where(text, variables, false);
}

std::string substitute_known(std::string_view text, const StringMap& variables) {
  return substitute_where(text, variables, true);
}

}  // namespace k8slab
