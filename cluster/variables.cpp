#include "cluster/variables.h"

#include <fmt/format.h>

#include "core/error.h"

namespace k8slab {
namespace {

constexpr Bytes longest_result = 4 * MiB;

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

}  // namespace

std::string substitute(std::string_view text, const StringMap& variables) {
  std::string result;
  for (auto start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    result += text.substr(0, start);
    if (start > 0 && text[start - 1] == '$') {
      result += '{';
      text.remove_prefix(start + 2);
      continue;
    }
    const auto end = text.find('}', start);
    if (end == std::string_view::npos) throw UsageError("${ is not closed; write $${ to keep it as it is");
    const std::string name = trim(text.substr(start + 2, end - start - 2));
    const auto found = variables.find(name);
    if (found == variables.end()) throw unknown_variable(name, variables);
    result += found->second;
    if (result.size() > longest_result)
      throw UsageError("variables expand this value past " + format_size(longest_result));
    text.remove_prefix(end + 1);
  }
  return result += text;
}

}  // namespace k8slab
