#include "core/version.h"

#include <fmt/format.h>

#include "core/text.h"

namespace k8slab {

std::optional<Version> Version::parse(std::string_view text) {
  if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
  std::vector<int> numbers;
  for (const auto& part : split(text, '.')) {
    const auto number = parse_unsigned(part);
    if (!number || *number > 9999) return std::nullopt;
    numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.size() != 3) return std::nullopt;
  return Version{numbers[0], numbers[1], numbers[2]};
}

std::string Version::str() const {
  return fmt::format("{}.{}.{}", major, minor, patch);
}

std::string Version::minor_str() const {
  return fmt::format("{}.{}", major, minor);
}

}  // namespace k8slab
