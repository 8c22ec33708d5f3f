#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace k8slab {

using Strings = std::vector<std::string>;

std::string trim(std::string_view text);
std::string lower(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

/// With U+FFFD in place of whatever is not UTF-8.
std::string as_utf8(const std::string& text);

/// The whole text as a number without sign, or nothing.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);

std::string without_control_codes(std::string_view line);

/// The last lines of a log, without blank ones and without terminal control codes.
std::string tail(std::string_view log, std::size_t lines = 20);

/// One word for a POSIX shell, whatever the text holds.
std::string shell_quote(std::string_view word);
std::string shell_command(const Strings& words);

/// How many letters must be added, removed or changed.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The candidate that a mistyped word most likely meant.
std::optional<std::string> nearest(std::string_view word, const Strings& candidates);

/// `did you mean "x"?` where a candidate is near, else the list of candidates.
std::string suggest(std::string_view word, const Strings& candidates);

/// An environment variable; empty counts as unset.
std::optional<std::string> environment(const char* name);

/// "1 node", "2 nodes".
std::string counted(std::size_t count, const std::string& noun);

}  // namespace k8slab
