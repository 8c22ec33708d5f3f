#include "operations/doctor.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int doctor_command(const Options& options, Reporter& /*reporter*/) {
  const Cluster cluster = resolve(select_file_or_default(options));
  Json list = Json::array();
  std::vector<Strings> rows;
  bool is_fit = true;
  for (const auto& host : cluster.hosts) {
    for (const auto& [check, level, detail, fix] : examine_host(host, cluster)) {
      const std::string verdict = std::array{"ok", "warning", "problem"}.at(static_cast<std::size_t>(level));
      is_fit = is_fit && level != Finding::Level::problem;
      list.push_back({{"host", host.name}, {"check", check}, {"level", verdict}, {"detail", detail}, {"fix", fix}});
      rows.push_back({cluster.hosts.size() > 1 ? host.name : "", verdict, check, detail});
      // What is no sentence is a command, and must not be wrapped.
      if (!fix.empty()) rows.push_back({"", "", "", "fix: " + (fix.ends_with('.') ? fix : "`" + fix + "`")});
    }
  }
  print_result(options.json, {{"ok", is_fit}, {"checks", list}}, fitted(table(rows), STDOUT_FILENO));
  return is_fit ? 0 : 1;
}

}  // namespace k8slab
