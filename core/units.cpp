#include "core/units.h"

#include <fmt/chrono.h>

#include <array>
#include <charconv>
#include <cmath>

#include "core/text.h"

namespace k8slab {
namespace {

std::optional<Bytes> parse_unit(std::string_view unit) {
  if (unit == "b") return 1;
  const auto power = std::string_view("kmgt").find(unit.front());
  const auto suffix = unit.substr(1);
  if (power == std::string_view::npos || !(suffix.empty() || suffix == "i" || suffix == "b" || suffix == "ib")) {
    return std::nullopt;
  }
  return KiB << (10 * power);
}

}  // namespace

std::optional<Bytes> parse_size(std::string_view text, std::optional<Bytes> bare_unit) {
  constexpr double largest = 1ULL << 53;
  const std::string size = lower(trim(text));
  double number = 0;
  const auto [end, error] = std::from_chars(size.data(), size.data() + size.size(), number, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(number) || number <= 0) return std::nullopt;

  const std::string unit_name = trim(end);
  const auto unit = unit_name.empty() ? bare_unit : parse_unit(unit_name);
  if (!unit || number * static_cast<double>(*unit) > largest) return std::nullopt;
  return static_cast<Bytes>(std::ceil(number * static_cast<double>(*unit)));
}

std::string format_size(Bytes size) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto number = static_cast<double>(size);
  std::size_t unit = 0;
  for (; number >= 1024 && unit + 1 < units.size(); ++unit) number /= 1024;
  return fmt::format("{:.{}f} {}", number, number == std::floor(number) || number >= 100 ? 0 : 1, units[unit]);
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr std::array seconds_in{1, 60, 3600, 86400};
  const std::string compact = replace_all(lower(text), " ", "");
  std::chrono::seconds total{0};
  for (std::string_view rest = compact; !rest.empty();) {
    const auto digits = rest.find_first_not_of("0123456789");
    if (digits > 6) return std::nullopt;
    const auto number = parse_unsigned(rest.substr(0, digits));
    const auto unit = std::string_view("smhd").find(rest[digits]);
    if (!number || unit == std::string_view::npos) return std::nullopt;
    total += std::chrono::seconds(*number * seconds_in.at(unit));
    rest.remove_prefix(digits + 1);
  }
  return compact.empty() ? std::nullopt : std::optional<Duration>(total);
}

std::string format_local_time(std::time_t time, const char* pattern) {
  std::tm parts{};
  localtime_r(&time, &parts);
  return fmt::format(fmt::runtime("{:" + std::string(pattern) + "}"), parts);
}

std::string format_time(std::time_t time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(time));
}

std::string format_duration(Duration duration) {
  const auto seconds = duration.count() / 1000;
  if (seconds < 10) return fmt::format("{:.1f}s", static_cast<double>(duration.count()) / 1000);
  if (seconds < 60) return fmt::format("{}s", seconds);
  return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
}

Duration since(Clock::time_point start) {
  return std::chrono::duration_cast<Duration>(Clock::now() - start);
}

}  // namespace k8slab
