#include "core/version.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "core/text.h"

namespace k8slab {
namespace {

const Strings stage_names{"alpha", "beta", "rc"};

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  static const std::regex shape(R"(v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})(?:-(alpha|beta|rc)\.(\d{1,4}))?)");
  const std::string typed = lower(text);
  std::smatch parts;
  if (!std::regex_match(typed, parts, shape)) return std::nullopt;
  return Version{std::stoi(parts[1]), std::stoi(parts[2]), std::stoi(parts[3]),
                 static_cast<Stage>(std::ranges::find(stage_names, parts.str(4)) - stage_names.begin()),
                 parts[5].matched ? std::stoi(parts[5]) : 0};
}

std::string Version::str() const {
  std::string numbers = fmt::format("{}.{}.{}", major, minor, patch);
  if (stage == Stage::final) return numbers;
  return fmt::format("{}-{}.{}", numbers, stage_names.at(static_cast<std::size_t>(stage)), number_in_stage);
}

std::string Version::minor_str() const {
  return fmt::format("{}.{}", major, minor);
}

}  // namespace k8slab
