#include "up/job.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/host_lock.h"
#include "core/process.h"
#include "core/tasks.h"
#include "kube/kubeconfig.h"
#include "removal/down.h"
#include "snapshots/delete.h"
#include "snapshots/save.h"
#include "state/lifetime.h"
#include "up/command_output.h"

namespace k8slab {
namespace {

/// A CI server that cancels a job gives it some 10 seconds, in which the cluster must also go.
constexpr Duration time_for_logs_when_cancelled = std::chrono::seconds(3);

struct Overdue : std::exception {};

bool restores(const Job& job) {
  return std::holds_alternative<OwnSnapshot>(job.request.start);
}

/// The cluster is to be taken down, so it must not be one that somebody means to keep.
void claim(const Job& job, Reporter& reporter) {
  const Target& target = job.request.target;
  const Hypervisors hypervisors = connect_to(target.hosts);
  if (marks_of(hypervisors, target.name).empty()) return;
  if (lifetime_of(hypervisors, target.name).runner != host_lock_scope()) {
    throw Error(fmt::format("a cluster named {} exists, and `run` would take it down", target.name),
                "Remove it with `k8slab down " + target.name + "`, or give this one another name with --name.");
  }
  reporter.note("removing what a killed `k8slab run` left of " + target.name);
  down(target, reporter);
}

void save_logs(const Job& job, bool is_cancelled, Reporter& reporter) {
  WantedLogs wanted = job.logs;
  wanted.timeout = job.request.timeout;
  if (is_cancelled) wanted.budget = time_for_logs_when_cancelled;
  const auto collect = [&] { collect_logs(ExistingCluster(job.request.target), wanted, reporter); };
  try {
    is_cancelled ? run_to_the_end(collect) : collect();
    reporter.note("the logs are in " + wanted.archive.string());
  } catch (const Cancelled&) {
    save_logs(job, true, reporter);
  } catch (const std::exception& error) {
    reporter.warn(fmt::format("there are no logs: {}", error.what()));
  }
}

void export_failure(const Job& job, Reporter& reporter) {
  const Target& target = job.request.target;
  const std::string name = "failure-" + random_digits(6);
  bool is_saved = false;
  try {
    save_snapshot(target, name, reporter, [](Snapshot& snapshot) { snapshot.is_of_a_failure = true; });
    is_saved = true;
    export_snapshot(target, name, job.snapshot, job.passwords, reporter);
    reporter.note(fmt::format("the cluster is in {0}, with its keys. To resume it: k8slab up --from {0}",
                              shell_quote(job.snapshot.string())));
  } catch (const Error& error) {
    reporter.warn(trim(fmt::format("there is no snapshot: {}\n{}", error.message, error.hint)));
  } catch (const Cancelled&) {
    reporter.warn("there is no snapshot: it was interrupted");
  }
  if (is_saved && (restores(job) || job.keep_on_failure))
    run_to_the_end([&] { delete_snapshot(target, name, reporter); });
}

void keep(const Job& job, Reporter& reporter) {
  const Hypervisors hypervisors = connect_to(job.request.target.hosts);
  Lifetime lifetime = lifetime_of(hypervisors, job.request.target.name);
  lifetime.runner.clear();
  lifetime.is_kept = true;
  set_lifetime(hypervisors, job.request.target.name, lifetime);
  const std::string& name = job.request.target.name;
  reporter.note(fmt::format("{0} is kept. To reach it: export KUBECONFIG={1}\n`k8slab down {0}` removes it", name,
                            shell_quote(ClusterFolder(name).kubeconfig().string())));
}

void take_down(const Job& job, Reporter& reporter) {
  // Somebody's `up` may have made a cluster of this name since it was claimed.
  const auto is_ours = [&](const Hypervisors& hypervisors) {
    const auto is_marked = [](const Mark& mark) { return mark.lifetime.runner == host_lock_scope(); };
    const auto marks = marks_of(hypervisors, job.request.target.name);
    return marks.empty() || std::ranges::any_of(marks, is_marked);
  };
  run_to_the_end([&] {
    Phases(reporter).run("down", [&] {
      run_step(reporter, job.request.target.name, "take down", [&] {
        if (restores(job)) {
          down_to_snapshots(job.request.target, reporter);
        } else {
          down(job.request.target, reporter, is_ours);
        }
      });
    });
  });
}

/// A failure here must not hide the one before it.
void clean_up_after_failure(const Job& job, Reached reached, Reporter& reporter) {
  try {
    if (!job.snapshot.empty() && reached == Reached::guests_started && !is_interrupted()) export_failure(job, reporter);
    save_logs(job, is_interrupted(), reporter);
    if (job.keep_on_failure && !is_interrupted()) {
      keep(job, reporter);
    } else {
      take_down(job, reporter);
    }
  } catch (const Error& error) {
    reporter.warn(error.message + "; `k8slab gc` removes what is left");
  }
}

StringMap client_variables(const ExistingCluster& cluster) {
  StringMap variables{{"KUBECONFIG", cluster.folder.kubeconfig()}, {"K8SLAB_CLUSTER", cluster.folder.cluster()}};
  if (cluster.record().distro == Distro::talos) variables["TALOSCONFIG"] = cluster.folder.path() / "talosconfig";
  if (cluster.is_tunnelled()) {
    Router& router = cluster.instances.front().hypervisor->router;
    variables["KUBECONFIG"] += ".tunnel";
    write_file(variables["KUBECONFIG"], with_server(read_file(cluster.folder.kubeconfig()),
                                                    router.reach(cluster.api_address(), api_port).https_url()));
  }
  return variables;
}

}  // namespace

JobWork run_against(Strings command, std::optional<Duration> deadline, Reporter& reporter) {
  return [command = std::move(command), deadline, &reporter](const ExistingCluster& cluster, WantedLogs& logs) {
    const StringMap variables = client_variables(cluster);
    reporter.note("running " + command.front());
    const auto start = Clock::now();
    CommandOutput output;
    const auto end = [&](const std::string& failure) {
      logs.command_output = output.finish();
      reporter.phase("command", since(start), failure.empty() ? "" : command.front() + " " + failure);
    };
    const auto expect_time = [&] {
      if (deadline && since(start) > *deadline) throw Overdue();
    };
    int code = 0;
    try {
      Process process(command, {.output = output.output(), .errors = output.errors(), .environment = variables});
      run_guarded(expect_time, [&] { code = process.wait(); });
    } catch (const Overdue&) {
      const std::string failure = "was ended at its deadline of " + format_duration(*deadline);
      end(failure);
      reporter.warn(command.front() + " " + failure);
      return 124;
    } catch (const Cancelled&) {
      end("was cancelled");
      throw;
    }
    end(code == 0 ? "" : fmt::format("exited with code {}", code));
    return code;
  };
}

int run_job(Job job, Reporter& reporter, const JobWork& work) {
  const Target& target = job.request.target;
  const HostLock lock(runner_lock(target.name),
                      [&] { reporter.note("waiting for another `k8slab run` of " + target.name); });
  job.request.is_for_a_job = true;
  if (job.request.file && std::holds_alternative<AsItIs>(job.request.start)) resolve(*job.request.file);
  if (!restores(job)) claim(job, reporter);

  Reached reached = Reached::nothing_changed;
  const auto clean_up = [&] {
    if (reached != Reached::nothing_changed) clean_up_after_failure(job, reached, reporter);
  };
  int code = 0;
  try {
    up(job.request, reporter, reached);
    code = work(ExistingCluster(target), job.logs);
  } catch (Error& error) {
    clean_up();
    if (reached == Reached::guests_started && !job.keep_on_failure) error.hint = job.advice_when_gone;
    throw;
  } catch (const std::exception&) {
    clean_up();
    throw;
  }
  if (code == 0) {
    take_down(job, reporter);
  } else {
    clean_up();
  }
  return code;
}

}  // namespace k8slab
