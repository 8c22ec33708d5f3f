#include "operations/logs.h"

#include <fmt/format.h>

#include "core/archive.h"
#include "core/tasks.h"
#include "kube/diagnosis.h"
#include "operations/embedded.h"
#include "operations/redaction.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

class Collector {
 public:
  Collector(const ExistingCluster& cluster, const Path& output, Duration patience)
      : cluster_(cluster), patience_(patience), archive_(ArchiveWriter::tar_gz(output)) {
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
    if (instance.guest.blank) return;
    attempt("the logs inside " + instance.guest.name, [&] {
      if (instance.power != Power::running) throw Error("it is " + to_string(instance.power));
      cluster_.traits().has_ssh ? over_ssh(instance, folder) : from_talos(instance, folder);
    });
  }

  void from_api() {
    attempt("events and pod logs", [&] {
      const KubeClient api = cluster_.api(patience_);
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

  void over_ssh(const Instance& instance, const std::string& folder) {
    SshSession session = cluster_.log_in(instance, patience_);
    Strings names{"journal.log", "cloud-init.log", "cloud-init-output.log", "system.txt"};
    if (instance.guest.in_kubernetes()) names.emplace_back("kubeadm.log");
    if (instance.guest.is_control_plane()) names.emplace_back("static-pods.log");
    for (const auto& name : names) {
      add(folder + name, [&] {
        return session.run_as_root({"sh", "-c", std::string(embedded::node_logs_sh), "node-logs", name}, 4 * patience_)
            .output;
      });
    }
  }

  void from_talos(const Instance& instance, const std::string& folder) {
    const TalosClient talos = cluster_.talos(instance, patience_);
    for (const auto& service : talos.services())
      add(folder + "services/" + url_encode(service.id) + ".log", [&] { return talos.service_log(service.id, 5000); });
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
  Duration patience_;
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
    Collector collector(cluster, draft, cluster.deadlines(timeout)(6s));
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
