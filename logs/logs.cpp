#include "logs/logs.h"

#include <fmt/format.h>

#include <utility>

#include "core/archive.h"
#include "core/tasks.h"
#include "kube/diagnosis.h"
#include "logs/objects.h"
#include "logs/redaction.h"
#include "nodes/link/link.h"
#include "nodes/watch.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

class Collector {
 public:
  Collector(const ExistingCluster& cluster, const WantedLogs& wanted, const Path& output, Reporter& reporter)
      : cluster_(cluster),
        wanted_(wanted),
        deadline_(cluster.deadlines(wanted.timeout)),
        reporter_(reporter),
        archive_(ArchiveWriter::tar_gz(output)) {
    attempt("the cluster's keys", [&] { secrets_ = cluster.folder.secrets(); });
  }

  void from_this_machine() {
    if (wanted_.command_output) add("command.log", [&] { return *wanted_.command_output; });
    for (const char* name : {"k8slab.log", "cluster.json"})
      add(name, [&] { return read_file(cluster_.folder.path() / name); });
    for (const auto& hypervisor : cluster_.hypervisors) {
      for (const auto& network : hypervisor.networks) {
        if (!belongs_to(network.mark, cluster_.folder.cluster())) continue;
        add(fmt::format("networks/{}/{}.xml", hypervisor.host.name, network.name),
            [&] { return network_definition(hypervisor.connection, network.name); });
      }
    }
  }

  void from_node(const Instance& instance) {
    const std::string folder = "nodes/" + instance.guest.name + "/";
    add(folder + "domain.xml", [&] { return domain_definition(instance.connection(), instance.domain, false); });
    add(folder + "console.log", [&] { return instance.pool().read(console_volume(instance.domain)); });
    attempt("whether " + instance.guest.name + " has panicked", [&] {
      const auto panic = last_panic(instance);
      if (!panic) return;
      reporter_.warn(instance.guest.name + ": " + panic->description());
      add(folder + "panic.txt", [&] { return panic->description() + "\n"; });
    });
    if (instance.guest.blank) return;
    attempt("the logs inside " + instance.guest.name, [&] {
      if (instance.power != Power::running) throw Error("it is " + to_string(instance.power));
      through_reboot(instance, [&] {
        link_to({cluster_, instance, deadline_, reporter_})
            ->read_logs(wanted_.node_files,
                        [&](const std::string& name, const auto& read) { add(folder + name, read); });
      });
    });
  }

  void from_api() {
    attempt("objects, events and pod logs", [&] {
      const KubeClient api = cluster_.api(deadline_(6s));
      const auto items = [&](const std::string& path) {
        return field_at(Json::parse(api.call("GET", path)), "/items");
      };
      // Helm's records are large, and are in no log.
      write_held(telling_values(items("/api/v1/secrets?fieldSelector=type!%3Dhelm.sh/release.v1")));
      const Json pods = items("/api/v1/pods");
      add("kubernetes/nodes.json", [&] { return items("/api/v1/nodes").dump(2); });
      add("kubernetes/events.txt", [&] { return events_text(items("/api/v1/events")); });
      Json statuses = Json::object();
      for (const auto& pod : pods) statuses[name_of(pod)] = field_at(pod, "/status");
      add("kubernetes/pods.json", [&] { return statuses.dump(2); });
      run_parallel({[&] { attempt("objects", [&] { from_collections(api); }); },
                    [&] { for_each_parallel(pods, [&](const Json& pod) { from_pod(api, pod); }, 4); }});
    });
  }

  CollectedLogs finish() {
    if (!values_of_secrets_) write_held({});
    if (!result_.missing.empty()) keep("missing.txt", join(result_.missing, "\n") + "\n");
    archive_.finish();
    return result_;
  }

 private:
  static std::string name_of(const Json& object) {
    return text_at(object, "/metadata/namespace") + "/" + text_at(object, "/metadata/name");
  }

  /// A node that does not answer is tried again for as long as its console shows it at work.
  void through_reboot(const Instance& instance, const Task& work) const {
    const auto console = [&] { return instance.pool().read(console_volume(instance.domain)); };
    for (const auto start = Clock::now();;) {
      const std::string before = console();
      const auto tried = Clock::now();
      try {
        return work();
      } catch (const ConnectionError&) {
        sleep_for(std::min<Duration>(deadline_(3s), 15s) - since(tried));
        if (console() == before || since(start) > deadline_(1min)) throw;
      }
    }
  }

  void from_collections(const KubeClient& api) {
    const Strings paths = listable_paths(api);
    const auto texts = api.try_reading(paths);
    for (const auto& path : paths) {
      const Strings parts = split(path, '/');
      const std::string name =
          fmt::format("kubernetes/objects/{}{}.json", parts.back(), parts[1] == "api" ? "" : "." + parts[2]);
      if (!texts.contains(path)) {
        note_missing(name + ": the API did not list them");
      } else if (Json items = field_at(Json::parse(texts.at(path), nullptr, false), "/items"); !items.empty()) {
        keep(name, fit_for_logs(std::move(items), path).dump(2));
      }
    }
  }

  void note_missing(const std::string& what) {
    const std::scoped_lock lock(mutex_);
    result_.missing.push_back(what);
  }

  void attempt(const std::string& what, const Task& work) {
    const auto expect_time = [&] {
      if (wanted_.budget && since(start_) > *wanted_.budget) throw Error("there was no time for it");
    };
    try {
      run_guarded(expect_time, work);
    } catch (const Error& error) {
      note_missing(what + ": " + error.message);
    }
  }

  void add(const std::string& name, const std::function<std::string()>& read) {
    attempt(name, [&] { keep(name, read()); });
  }

  /// Nothing is written until it is known which values to take out of it.
  void keep(const std::string& name, std::string content) {
    content = redacted(std::move(content), secrets_);
    const std::scoped_lock lock(mutex_);
    if (values_of_secrets_) return write(name, std::move(content));
    held_.emplace_back(name, std::move(content));
  }

  void write_held(Strings values_of_secrets) {
    const std::scoped_lock lock(mutex_);
    values_of_secrets_ = std::move(values_of_secrets);
    for (auto& [name, content] : std::exchange(held_, {})) write(name, std::move(content));
  }

  void write(const std::string& name, std::string content) {
    for (const auto& value : *values_of_secrets_) {
      if (contains(content, value)) content = replace_all(std::move(content), value, "(secret)");
    }
    archive_.add_text(cluster_.folder.cluster() + "/" + name, content);
    result_.files.push_back(name);
  }

  void from_pod(const KubeClient& api, const Json& pod) {
    const std::string log =
        fmt::format("/api/v1/namespaces/{}/pods/{}/log?tailLines=5000&limitBytes=4000000&container=",
                    text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name"));
    for (const auto& container : container_statuses(pod)) {
      const std::string name = text_at(container, "/name");
      const std::string file = fmt::format("pods/{}/{}", name_of(pod), name);
      add(file + ".log", [&] { return api.call("GET", log + name); });
      if (container.value("restartCount", 0) > 0)
        add(file + ".previous.log", [&] { return api.call("GET", log + name + "&previous=true"); });
    }
  }

  const ExistingCluster& cluster_;
  const WantedLogs& wanted_;
  Clock::time_point start_ = Clock::now();
  Deadlines deadline_;
  Reporter& reporter_;
  Secrets secrets_;
  std::mutex mutex_;
  std::optional<Strings> values_of_secrets_;
  std::vector<std::pair<std::string, std::string>> held_;
  ArchiveWriter archive_;
  CollectedLogs result_;
};

}  // namespace

void check_node_files(const Strings& paths) {
  for (const auto& path : paths) {
    if (!path.starts_with('/') || Path(path).lexically_normal() != path)
      throw UsageError(fmt::format("--collect: expected a plain absolute path on the nodes, got \"{}\"", path));
  }
}

CollectedLogs collect_logs(const ExistingCluster& cluster, const WantedLogs& wanted, Reporter& reporter) {
  CollectedLogs result;
  replace_file(wanted.archive, [&](const Path& draft) {
    Collector collector(cluster, wanted, draft, reporter);
    collector.from_this_machine();
    std::vector<Task> tasks{[&] { run_step(reporter, "Kubernetes", "collect logs", [&] { collector.from_api(); }); }};
    for (const auto& instance : cluster.instances)
      tasks.emplace_back(
          [&] { run_step(reporter, instance.guest.name, "collect logs", [&] { collector.from_node(instance); }); });
    run_parallel(tasks, 16);
    result = collector.finish();
  });
  return result;
}

}  // namespace k8slab
