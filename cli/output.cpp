#include "cli/output.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/log.h"
#include "core/wrap.h"
#include "core/yaml.h"

namespace k8slab {

void print(const std::string& line) {
  std::puts(line.c_str());
}

void print_json(const Json& result) {
  print(result.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_result(bool as_json, const Json& json, const std::string& text) {
  as_json ? print_json(json) : print(text);
}

std::string table(const std::vector<Strings>& rows) {
  std::map<std::size_t, std::size_t> widths;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  Strings lines;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column)
      if (widths[column] > 0) line += fmt::format("{:{}}", row[column], widths[column] + 2);
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return join(lines, "\n");
}

std::string software_of(const Json& cluster) {
  if (!cluster.contains("kubernetes")) return "";
  std::string text = "Kubernetes " + text_at(cluster, "/kubernetes/version") + " on " + text_at(cluster, "/image") +
                     ", with the pod network " + text_at(cluster, "/kubernetes/cni");
  const Strings addons = cluster.value("addons", Strings());
  return addons.empty() ? text : text + " and the add-ons " + join(addons, ", ");
}

void print_nodes(const Json& cluster) {
  std::vector<Strings> rows{{"NODE", "ROLE", "ADDRESS", "CPUS", "MEMORY", "DISK"}};
  for (const auto& node : cluster.at("nodes")) {
    Strings disks{format_size(node.at("diskBytes"))};
    for (const auto& disk : field_at(node, "/disks")) disks.push_back(format_size(disk.at("sizeBytes")));
    rows.push_back({node.at("name"), node.at("role"), node.at("address"), node.at("cpus").dump(),
                    format_size(node.at("memoryBytes")), join(disks, " + ")});
  }
  print(table(rows));
}

void print_ports(const Json& ports) {
  std::vector<Strings> rows{{"PORT HERE", "LEADS TO"}};
  for (const auto& port : ports) {
    const bool is_registry = port.at("name") == "registry";
    rows.push_back(
        {Endpoint{is_registry ? "localhost" : text_at(port, "/address"), port.at("port")}.str(), port.at("name")});
  }
  if (!ports.empty()) print("\n" + table(rows));
}

void print_error(const Error& error) {
  log_debug("failed: " + error.message);
  std::string text = fitted(coloured("error: ", Colour::red) + error.message, STDERR_FILENO) + "\n";
  if (!error.evidence.empty()) text += "  | " + replace_all(error.evidence, "\n", "\n  | ") + "\n";
  if (!error.hint.empty()) text += fitted(error.hint, STDERR_FILENO) + "\n";
  std::fputs(text.c_str(), stderr);
}

bool stderr_is_terminal() {
  return isatty(STDERR_FILENO) != 0 && environment("TERM").value_or("dumb") != "dumb";
}

std::optional<Window> window_of(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col < 20) return std::nullopt;
  return Window{size.ws_row, size.ws_col};
}

std::string fitted(const std::string& text, int descriptor) {
  const auto window = window_of(descriptor);
  return window ? wrap(text, window->columns) : text;
}

std::string coloured(const std::string& text, Colour colour) {
  if (!stderr_is_terminal() || environment("NO_COLOR")) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

double seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace k8slab
