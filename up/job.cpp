#include "up/job.h"

#include <fmt/format.h>

#include "core/host_lock.h"
#include "core/process.h"
#include "core/tasks.h"
#include "kube/kubeconfig.h"
#include "logs/logs.h"
#include "removal/down.h"
#include "state/lifetime.h"

namespace k8slab {
namespace {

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

void save_logs(const Job& job, Reporter& reporter) {
  try {
    collect_logs(ExistingCluster(job.request.target), job.logs, job.request.timeout, reporter);
    reporter.note("the logs are in " + job.logs.string());
  } catch (const std::exception& error) {
    reporter.warn(fmt::format("there are no logs: {}", error.what()));
  }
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
void clean_up_after_failure(const Job& job, bool interrupted, Reporter& reporter) {
  try {
    // A CI server that cancels a job gives it only seconds.
    if (!interrupted) save_logs(job, reporter);
    if (job.keep_on_failure && !interrupted) {
      keep(job, reporter);
    } else {
      take_down(job, reporter);
    }
  } catch (const Error& error) {
    reporter.warn(error.message + "; `k8slab gc` removes what is left");
  }
}

}  // namespace

int run_against(const ExistingCluster& cluster, const Strings& command, Reporter& reporter) {
  StringMap variables{{"KUBECONFIG", cluster.folder.kubeconfig()}, {"K8SLAB_CLUSTER", cluster.folder.cluster()}};
  if (cluster.record().distro == Distro::talos) variables["TALOSCONFIG"] = cluster.folder.path() / "talosconfig";
  if (cluster.is_tunnelled()) {
    Router& router = cluster.instances.front().hypervisor->router;
    variables["KUBECONFIG"] += ".tunnel";
    write_file(variables["KUBECONFIG"], with_server(read_file(cluster.folder.kubeconfig()),
                                                    router.reach(cluster.api_address(), api_port).https_url()));
  }
  reporter.note("running " + command.front());
  const auto start = Clock::now();
  const int code = Process(command, {.environment = variables}).wait();
  check_cancelled();
  reporter.phase("command", since(start),
                 code == 0 ? "" : fmt::format("{} exited with code {}", command.front(), code));
  return code;
}

int run_job(Job job, Reporter& reporter, const std::function<int(const ExistingCluster&)>& work) {
  const Target& target = job.request.target;
  const HostLock lock(runner_lock(target.name),
                      [&] { reporter.note("waiting for another `k8slab run` of " + target.name); });
  job.request.is_for_a_job = true;
  if (job.request.file && std::holds_alternative<AsItIs>(job.request.start)) resolve(*job.request.file);
  if (!restores(job)) claim(job, reporter);

  Reached reached = Reached::nothing_changed;
  const auto clean_up = [&](bool is_interrupted) {
    if (reached != Reached::nothing_changed) clean_up_after_failure(job, is_interrupted, reporter);
  };
  int code = 0;
  try {
    up(job.request, reporter, reached);
    code = work(ExistingCluster(target));
  } catch (const Cancelled&) {
    clean_up(true);
    throw;
  } catch (Error& error) {
    clean_up(false);
    if (reached == Reached::guests_started && !job.keep_on_failure) error.hint = job.advice_when_gone;
    throw;
  } catch (const std::exception&) {
    clean_up(false);
    throw;
  }
  if (code == 0) {
    take_down(job, reporter);
  } else {
    clean_up(false);
  }
  return code;
}

}  // namespace k8slab
