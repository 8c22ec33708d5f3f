#include "operations/doctor.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "operations/report.h"
#include "operations/trial.h"

namespace k8slab {

int doctor_command(const Options& options, Reporter& reporter) {
  const Cluster cluster = resolve(select_file_or_default(options));
  Json result{{"ok", true}, {"checks", Json::array()}};
  std::vector<Strings> rows;
  const auto add = [&](const Host& host, const std::vector<Finding>& findings) {
    if (!is_fit(findings)) result["ok"] = false;
    for (const auto& [check, level, detail, fix] : findings) {
      const std::string verdict = std::array{"ok", "warning", "problem"}.at(static_cast<std::size_t>(level));
      result["checks"].push_back(
          {{"host", host.name}, {"check", check}, {"level", verdict}, {"detail", detail}, {"fix", fix}});
      rows.push_back({cluster.hosts.size() > 1 ? host.name : "", verdict, check, detail});
      // What is no sentence is a command, and must not be wrapped.
      if (!fix.empty()) rows.push_back({"", "", "", "fix: " + (fix.ends_with('.') ? fix : "`" + fix + "`")});
    }
  };
  for (const auto& host : cluster.hosts) add(host, examine_host(host, cluster));

  std::string last_words;
  if (options.full) {
    const TemporaryFolder folder;
    const Path logs = folder.path() / "logs.tar.gz";
    if (result["ok"] == true) {
      add(cluster.hosts.front(), run_trial(cluster, logs, options.timeout, reporter));
    } else {
      reporter.note("no cluster is tried until the host's problems are mended");
    }
    const std::string report = options.output.empty() ? "k8slab-report.tar.gz" : options.output;
    result["version"] = K8SLAB_VERSION;
    write_report(report, result, logs);
    result["report"] = report;
    last_words = "\n\nThe report is " + report + ". It holds no secrets, so you can attach it to a bug.";
  }
  print_result(options.json, result, fitted(table(rows) + last_words, STDOUT_FILENO));
  return result["ok"] == true ? 0 : 1;
}

}  // namespace k8slab
