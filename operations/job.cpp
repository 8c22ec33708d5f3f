#include "operations/job.h"

#include <fmt/format.h>

#include "core/host_lock.h"
#include "core/process.h"
#include "core/tasks.h"
#include "kube/kubeconfig.h"
#include "operations/down.h"
#include "operations/logs.h"
#include "state/lifetime.h"

namespace k8slab {
namespace {

/// The cluster is to be taken down, so it must not be one that somebody means to keep.
void claim(const Job& job, Reporter& reporter) {
  if (!job.clone) resolve(job.file);
  if (!job.snapshot.empty()) {
    // Throws what would stop `up`, while the present state is still there. The warnings are left to `up`.
    SilentReporter silent;
    plan_up(job.file, {.snapshot = job.snapshot}, silent);
    return;
  }
  const Hypervisors hypervisors = connect_to(job.target.hosts);
  if (marks_of(hypervisors, job.target.name).empty()) return;
  if (Lifetime::of(hypervisors, job.target.name).runner != host_lock_scope()) {
    throw Error(fmt::format("a cluster named {} exists, and `run` would take it down", job.target.name),
                "Remove it with `k8slab down " + job.target.name + "`, or give this one another name with --name.");
  }
  reporter.note("removing what a killed `k8slab run` left of " + job.target.name);
  down(job.target, reporter);
}

void bring_up(const Job& job, Reporter& reporter) {
  // Whatever the file changes, the snapshot keeps the data.
  const UpOptions options{.timeout = job.timeout,
                          .snapshot = job.snapshot,
                          .confirm = [](const auto&) {},
                          .runner = job.snapshot.empty() ? host_lock_scope() : ""};
  job.clone ? up_as_clone(*job.clone, options, reporter) : up(job.file, options, reporter);
}

void save_logs(const Job& job, Reporter& reporter) {
  try {
    collect_logs(ExistingCluster(job.target), job.logs, job.timeout, reporter);
    reporter.note("the logs are in " + job.logs.string());
  } catch (const std::exception& error) {
    reporter.warn(fmt::format("there are no logs: {}", error.what()));
  }
}

void keep(const Job& job, Reporter& reporter) {
  const Hypervisors hypervisors = connect_to(job.target.hosts);
  Lifetime{Lifetime::of(hypervisors, job.target.name).expires}.apply(hypervisors, job.target.name);
  reporter.note(fmt::format("{0} is kept; `k8slab down {0}` removes it", job.target.name));
}

void take_down(const Job& job, Reporter& reporter) {
  // Somebody's `up` may have made a cluster of this name since it was claimed.
  const auto is_ours = [&](const Hypervisors& hypervisors) {
    const auto is_marked = [](const Mark& mark) { return mark.fact("runner") == host_lock_scope(); };
    const auto marks = marks_of(hypervisors, job.target.name);
    return marks.empty() || std::ranges::any_of(marks, is_marked);
  };
  run_to_the_end([&] {
    Phases(reporter).run("down", [&] {
      run_step(reporter, job.target.name, "take down", [&] {
        job.snapshot.empty() ? down(job.target, reporter, is_ours) : down_to_snapshots(job.target, reporter);
      });
    });
  });
}

/// A failure here must not hide the one before it.
void clean_up_after_failure(const Job& job, bool interrupted, Reporter& reporter) {
  try {
    // A CI server that cancels a job gives it only seconds.
    if (!interrupted) save_logs(job, reporter);
    job.keep_on_failure && !interrupted ? keep(job, reporter) : take_down(job, reporter);
  } catch (const Error& error) {
    reporter.warn(error.message + "; `k8slab gc` removes what is left");
  }
}

}  // namespace

int run_against(const ExistingCluster& cluster, const Strings& command, Reporter& reporter) {
  StringMap variables{{"KUBECONFIG", cluster.folder.kubeconfig()}, {"K8SLAB_CLUSTER", cluster.folder.cluster()}};
  if (!cluster.traits().has_ssh) variables["TALOSCONFIG"] = cluster.folder.path() / "talosconfig";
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

int run_job(const Job& job, Reporter& reporter, const std::function<int(const ExistingCluster&)>& work) {
  const HostLock lock(runner_lock(job.target.name),
                      [&] { reporter.note("waiting for another `k8slab run` of " + job.target.name); });
  claim(job, reporter);
  int code = 0;
  try {
    bring_up(job, reporter);
    code = work(ExistingCluster(job.target));
  } catch (const Cancelled&) {
    clean_up_after_failure(job, true, reporter);
    throw;
  } catch (Error& error) {
    clean_up_after_failure(job, false, reporter);
    if (!job.keep_on_failure && contains(error.hint, "`k8slab up`"))
      error.hint = "--keep-on-failure leaves the cluster to be looked at, and --timeout gives it longer.";
    throw;
  } catch (const std::exception&) {
    clean_up_after_failure(job, false, reporter);
    throw;
  }
  code == 0 ? take_down(job, reporter) : clean_up_after_failure(job, false, reporter);
  return code;
}

}  // namespace k8slab
