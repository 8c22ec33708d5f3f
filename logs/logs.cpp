#include "logs/logs.h"

#include <fmt/format.h>

#include "core/archive.h"
#include "core/tasks.h"
#include "kube/diagnosis.h"
#include "logs/redaction.h"
#include "nodes/link/link.h"
#include "nodes/watch.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

class Collector {
 public:
  Collector(const ExistingCluster& cluster, const Path& output, Deadlines deadline, Reporter& reporter)
      : cluster_(cluster), deadline_(deadline), reporter_(reporter), archive_(ArchiveWriter::tar_gz(output)) {
    attempt("the cluster's keys", [&] { secrets_ = cluster.folder.secrets(); });
  }

  void from_this_machine() {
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
      link_to({cluster_, instance, deadline_, reporter_})->read_logs([&](const std::string& name, const auto& read) {
        add(folder + name, read);
      });
    });
  }

  void from_api() {
    attempt("events and pod logs", [&] {
      const KubeClient api = cluster_.api(deadline_(6s));
      const Json pods = field_at(Json::parse(api.call("GET", "/api/v1/pods")), "/items");
      add("kubernetes/nodes.json", [&] { return api.list("/api/v1/nodes").dump(2); });
      add("kubernetes/events.txt", [&] { return events_of(api); });
      // Only their status, since a pod's specification may hold the user's secrets.
      Json statuses = Json::object();
      for (const auto& pod : pods) statuses[name_of(pod)] = field_at(pod, "/status");
      add("kubernetes/pods.json", [&] { return statuses.dump(2); });
      for_each_parallel(pods, [&](const Json& pod) { from_pod(api, pod); }, 4);
    });
  }

  CollectedLogs finish() {
    if (!result_.missing.empty()) add("missing.txt", [&] { return join(result_.missing, "\n") + "\n"; });
    archive_.finish();
    return result_;
  }

 private:
  static std::string name_of(const Json& object) {
    return text_at(object, "/metadata/namespace") + "/" + text_at(object, "/metadata/name");
  }

  static std::string events_of(const KubeClient& api) {
    Strings lines;
    for (const auto& event : api.list("/api/v1/events")) {
      Strings columns;
      for (const char* field : {"/metadata/creationTimestamp", "/type", "/involvedObject/kind",
                                "/involvedObject/namespace", "/involvedObject/name", "/reason", "/message"})
        columns.push_back(text_at(event, field));
      lines.push_back(join(columns, " ") + "\n");
    }
    std::ranges::sort(lines);
    return join(lines, "");
  }

  void attempt(const std::string& what, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      result_.missing.push_back(what + ": " + error.message);
    }
  }

  void add(const std::string& name, const std::function<std::string()>& read) {
    std::optional<std::string> content;
    attempt(name, [&] { content = redacted(read(), secrets_); });
    if (!content) return;
    const std::scoped_lock lock(mutex_);
    archive_.add_text(cluster_.folder.cluster() + "/" + name, *content);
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
  Deadlines deadline_;
  Reporter& reporter_;
  Secrets secrets_;
  std::mutex mutex_;
  ArchiveWriter archive_;
  CollectedLogs result_;
};

}  // namespace

CollectedLogs collect_logs(const ExistingCluster& cluster, const Path& output, std::optional<Duration> timeout,
                           Reporter& reporter) {
  CollectedLogs result;
  replace_file(output, [&](const Path& draft) {
    Collector collector(cluster, draft, cluster.deadlines(timeout), reporter);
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
