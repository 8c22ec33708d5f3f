#pragma once

#include "cluster/cluster.h"
#include "core/error.h"

namespace k8slab {

/// Results go to stdout, and errors to stderr.
void print(const std::string& line);
void print_json(const Json& result);
/// Prints `json` if it is asked for, and else the text.
void print_result(bool as_json, const Json& json, const std::string& text);
std::string table(const std::vector<Strings>& rows);
/// These take what `describe` gives.
std::string software_of(const Json& cluster);
void print_nodes(const Json& cluster);
/// Takes what `describe_ports` gives.
void print_ports(const Json& ports);
void print_error(const Error& error);

enum class Colour { red = 31, green = 32, yellow = 33, blue = 36 };

bool stderr_is_terminal();
struct Window {
  int rows;
  int columns;
};

/// Nothing unless the descriptor is a terminal's that knows its size.
std::optional<Window> window_of(int descriptor);
/// Wrapped to the window, if the descriptor is a terminal's.
std::string fitted(const std::string& text, int descriptor);
/// For stderr: coloured on a terminal, unless NO_COLOR is set.
std::string coloured(const std::string& text, Colour colour);

double seconds(Duration duration);

}  // namespace k8slab
