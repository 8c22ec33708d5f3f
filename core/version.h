#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace k8slab {

/// A release number such as 1.34.3, or 1.35.0-rc.1.
struct Version {
  enum class Stage { alpha, beta, rc, final };

  int major = 0;
  int minor = 0;
  int patch = 0;
  Stage stage = Stage::final;
  int number_in_stage = 0;

  /// It may have a v in front.
  static std::optional<Version> parse(std::string_view text);
  std::string str() const;
  std::string minor_str() const;
  auto operator<=>(const Version&) const = default;
};

}  // namespace k8slab
