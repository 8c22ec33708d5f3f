#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace k8slab {

/// A release number such as 1.34.3.
struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  /// Reads "1.34.3" or "v1.34.3".
  static std::optional<Version> parse(std::string_view text);
  std::string str() const;
  std::string minor_str() const;
  auto operator<=>(const Version&) const = default;
};

}  // namespace k8slab
