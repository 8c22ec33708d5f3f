#include "doctor/doctor.h"

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/selection.h"
#include "doctor/report.h"
#include "doctor/trial.h"

namespace k8slab {
namespace {

struct DoctorArguments : ClusterArguments {
  std::optional<Duration> timeout;
  bool full = false;
  std::string report = "k8slab-report.tar.gz";
};

int doctor_command(const DoctorArguments& arguments, Reporter& reporter) {
  const Cluster cluster = resolve(select_file_or_default(arguments));
  if (arguments.full) expect_output(arguments.report, Output::report);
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
  if (arguments.full) {
    const TemporaryFolder folder;
    const Path logs = folder.path() / "logs.tar.gz";
    if (result["ok"] == true) {
      add(cluster.hosts.front(), run_trial(cluster, logs, arguments.timeout, reporter));
    } else {
      reporter.note("no cluster is tried until the host's problems are mended");
    }
    result["version"] = K8SLAB_VERSION;
    write_report(arguments.report, result, logs);
    result["report"] = arguments.report;
    last_words = "\n\nThe report is " + arguments.report + ". It holds no secrets, so you can attach it to a bug.";
  }
  print_result(arguments.json, result, fitted(table(rows) + last_words, STDOUT_FILENO));
  return result["ok"] == true ? 0 : 1;
}

}  // namespace

void add_doctor_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("doctor", "Check the host, and print the command that mends each problem", doctor_command, "--full");
  take_file(command, arguments);
  auto* timeout = command.timeout(arguments.timeout);
  auto* full = command.flag("--full", arguments.full, "Also try a small cluster, take it down, and write a report");
  timeout->needs(full);
  command.option("-o,--output", "FILE", arguments.report, "The report; k8slab-report.tar.gz by default")->needs(full);
}

}  // namespace k8slab
