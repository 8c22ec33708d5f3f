#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace k8slab {

using Bytes = std::uint64_t;
inline constexpr Bytes KiB = 1024;
inline constexpr Bytes MiB = 1024 * KiB;
inline constexpr Bytes GiB = 1024 * MiB;

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

/// Reads "2GiB", "1.5 g" or "512M"; every unit is a power of two. A bare number counts in `bare_unit`, if given.
std::optional<Bytes> parse_size(std::string_view text, std::optional<Bytes> bare_unit = std::nullopt);
std::string format_size(Bytes size);

/// Reads "90s", "6h", "1h30m" or "2 d".
std::optional<Duration> parse_duration(std::string_view text);

/// "0.4s", "12s" or "3m05s".
std::string format_duration(Duration duration);
/// As RFC 3339 has it, in UTC, so that texts sort as their times do.
std::string format_time(std::time_t time);
/// In this machine's time zone, by a pattern of strftime.
std::string format_local_time(std::time_t time, const char* pattern);

Duration since(Clock::time_point start);

}  // namespace k8slab
