#include "nodes/ready.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "bootstrap/notes.h"
#include "core/log.h"
#include "core/yaml.h"
#include "kube/diagnosis.h"
#include "kube/kinds.h"
#include "kube/readiness.h"
#include "kube/waiting.h"
#include "nodes/link/link.h"
#include "nodes/watch.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// What keeps the cluster from being Ready: a node, a workload, or neither. It is thrown, to end a round of looking.
struct NotYet : ConnectionError {
  NotYet(const Instance& instance, const std::string& reason)
      : ConnectionError(instance.guest.name + ": " + reason), node(&instance) {}
  NotYet(const Json& workload, const std::string& reason)
      : ConnectionError(text_at(workload, "/metadata/name") + ": " + reason),
        metadata(field_at(workload, "/metadata")) {}

  const Instance* node = nullptr;
  Json metadata;
};

constexpr const char* health_path = "/readyz";
constexpr const char* nodes_path = "/api/v1/nodes";
constexpr const char* pods_path = "/api/v1/pods";
constexpr const char* proxy_path = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy";
constexpr const char* dns_path = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";
constexpr const char* dns_endpoints_path =
    "/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices?labelSelector=kubernetes.io/"
    "service-name%3Dkube-dns";
constexpr const char* account_path = "/api/v1/namespaces/default/serviceaccounts/default";

/// This takes the way of `kubectl exec`, through the API to the kubelet and its runtime.
std::string running_pods_path(const Instance& node) {
  return fmt::format("/api/v1/nodes/{}/proxy/runningpods/", node.guest.name);
}

class ReadyWatch {
 public:
  ReadyWatch(const ExistingCluster& cluster, const ReadyWait& wait, Deadlines deadline, Reporter& reporter)
      : cluster_(cluster), wait_(wait), deadline_(deadline), reporter_(reporter), api_(cluster.api(deadline(10s))) {
    std::ranges::copy_if(cluster.instances, std::back_inserter(nodes_), [&](const Instance& it) {
      return it.guest.in_kubernetes() && (wait.nodes.empty() || std::ranges::count(wait.nodes, it.guest.name) > 0);
    });
  }

  void await() {
    std::optional<NotYet> last;
    WaitDisplay display(api_);
    const auto probe = [&]() -> Pending {
      try {
        look();
        return {};
      } catch (const NotYet& reason) {
        display.show(reason.message, text_at(reason.metadata, "/namespace"), text_at(reason.metadata, "/name"));
        return last.emplace(reason).message;
      } catch (const ConnectionError& error) {
        last.reset();
        display.show(error.message);
        throw;
      }
    };
    try {
      run_with_evidence([&] { wait_until("it", deadline_(10min), probe); }, [&] { return evidence_for(last); });
    } catch (Error& error) {
      if (error.hint.empty()) error.hint = "`k8slab logs` collects what explains it, and --timeout gives it longer.";
      throw;
    }
  }

  /// What does not answer is found out first, as each further question would wait for it again.
  StringMap look_once() {
    for (const auto& node : nodes_) link_to({cluster_, node, deadline_, reporter_})->expect_listener();
    look_at_api();
    look();
    return confirmed_boots_;
  }

 private:
  /// The cheap questions come first, since they are repeated while the nodes are at their busiest.
  void look() {
    look_at_machines();
    if (wait_.extent == Extent::api) return look_at_api();
    early_answers_.clear();
    early_boots_.clear();
    if (std::exchange(is_first_look_, false)) ask_everything_at_once();
    look_at_api();
    const StringMap boots = reported_boots();
    const Json workloads = wait_.extent >= Extent::system ? available_workloads() : Json::array();
    Json pods = items(pods_path);
    pods.erase(std::remove_if(pods.begin(), pods.end(), is_leaving), pods.end());
    for (const auto& workload : workloads) {
      if (const auto reason = too_few_ready(workload, pods)) throw NotYet(workload, *reason);
    }
    if (wait_.extent >= Extent::system) look_at_services(pods);
    // All that may be from before a reboot.
    for_each_parallel(nodes_, [&](const Instance& node) { compare_boots(node, boots.at(node.guest.name)); }, 16);
    for (const auto& node : nodes_) {
      const std::string& boot = boots.at(node.guest.name);
      const auto resumed = wait_.resumed_boots.find(node.domain);
      const bool is_as_saved = resumed != wait_.resumed_boots.end() && resumed->second == boot;
      if (!is_as_saved && compare_pods(node, pods)) confirmed_boots_[node.domain] = boot;
    }
    await_pods_that_come_back(pods);
  }

  /// A cluster that was resumed is Ready at the first look. What goes unanswered here is asked again in its turn.
  void ask_everything_at_once() {
    Strings paths{health_path, nodes_path, pods_path};
    if (wait_.extent >= Extent::system)
      paths.insert(paths.end(), {proxy_path, dns_path, dns_endpoints_path, account_path});
    std::vector<Task> questions{[&] { early_answers_ = api_.try_reading(paths); }};
    for (const auto& node : nodes_) {
      if (!wait_.resumed_boots.contains(node.domain)) paths.push_back(running_pods_path(node));
      questions.emplace_back([&, boot = &early_boots_[node.domain]] {
        try {
          *boot = present_boot(node);
        } catch (const NotYet& reason) {
          log_debug(reason.message);
        }
      });
    }
    run_parallel(questions, 16);
  }

  std::string read(const std::string& path) const {
    const auto early = early_answers_.find(path);
    return early == early_answers_.end() ? api_.call("GET", path) : early->second;
  }

  void look_at_api() {
    if (!has_api_ && !text_of(health_path)) throw ConnectionError("the API is not ready");
    has_api_ = true;
  }

  /// How long a thing is waited for that may never come.
  Duration grace() const { return std::min<Duration>(30s * deadline_.factor, deadline_(10min) / 2); }

  /// One attempt. Nothing where there is no such object.
  std::optional<std::string> text_of(const std::string& path) const {
    try {
      return read(path);
    } catch (const ApiError& error) {
      if (error.status == 404) return std::nullopt;
      throw ConnectionError(error.message);
    }
  }

  Json get(const std::string& path) const { return Json::parse(text_of(path).value_or("null")); }

  Json items(const std::string& path) const {
    const Json found = field_at(get(path), "/items");
    return found.is_array() ? found : Json::array();
  }

  void look_at_machines() {
    const bool reads_consoles = !consoles_read_ || since(*consoles_read_) > 5s;
    if (reads_consoles) consoles_read_ = Clock::now();
    for (const auto& node : nodes_) {
      if (const Power power = power_of(node.connection(), node.domain); power != Power::running)
        stand_still(node, "it is " + to_string(power), advice_to_start(cluster_, node));
      if (reads_consoles) look_for_panic(node);
    }
  }

  [[noreturn]] void stand_still(const Instance& node, const std::string& reason, const std::string& advice) {
    if (!wait_.expects_help) throw Error(node.guest.name + ": " + reason, advice, console_of(node));
    warn_once(fmt::format("{}: {}. {}", node.guest.name, reason, advice));
    throw NotYet(node, reason);
  }

  void look_for_panic(const Instance& node) {
    const auto panic = last_panic(node);
    if (!panic) return;
    if (panic->is_spurious && !wait_.expects_help && keep_booting(node)) return;
    const std::string advice = advice_after_panic(node);
    if (panic->is_stuck) stand_still(node, panic->description(), advice);
    if (warn_once(node.guest.name + ": " + panic->description()) && ++panics_[node.domain] > 2)
      throw Error(node.guest.name + ": its kernel keeps panicking", advice, console_of(node));
  }

  bool keep_booting(const Instance& node) {
    GuestWatch& watch =
        watches_.try_emplace(node.domain, *node.hypervisor, node.domain, console_volume(node.domain), Power::running)
            .first->second;
    watch.console();
    return watch.keep_booting(reporter_, node.guest.name);
  }

  /// By node, the boot that its status is of. Each is Ready by that status.
  StringMap reported_boots() {
    std::map<std::string, Json> objects;
    for (auto& object : items(nodes_path)) objects[text_at(object, "/metadata/name")] = object;
    StringMap boots;
    for (const auto& node : nodes_) {
      const auto object = objects.find(node.guest.name);
      if (object == objects.end()) await_registration(node);
      if (const auto reason = unmet_condition(object->second, "Ready")) throw NotYet(node, *reason);
      boots[node.guest.name] = text_at(object->second, "/status/nodeInfo/bootID");
    }
    return boots;
  }

  /// A kubelet registers only as it starts, so a Node that was deleted, or that etcd has lost, does not come back.
  [[noreturn]] void await_registration(const Instance& node) {
    const auto first_missed = unregistered_since_.try_emplace(node.domain, Clock::now()).first->second;
    if (since(first_missed) < grace()) throw NotYet(node, "its kubelet has not registered");
    stand_still(node, "the API has no Node for it",
                "If it was deleted, or lost in a crash, " + advice_to_remake(node.guest.name, node.mark));
  }

  std::string present_boot(const Instance& node) const {
    try {
      return link_to({cluster_, node, deadline_, reporter_})->boot_id();
    } catch (const Damaged&) {
      throw;
    } catch (const Error& error) {
      throw NotYet(node, error.message);
    }
  }

  void compare_boots(const Instance& node, const std::string& reported) const {
    const auto early = early_boots_.find(node.domain);
    const bool is_known = early != early_boots_.end() && !early->second.empty();
    if ((is_known ? early->second : present_boot(node)) != reported)
      throw NotYet(node, "its status is still that of an earlier boot");
  }

  /// Returns false if its kubelet cannot be asked.
  bool compare_pods(const Instance& node, const Json& pods) {
    std::optional<Json> running;
    for (const auto& pod : pods) {
      if (text_at(pod, "/spec/nodeName") != node.guest.name || text_at(pod, "/status/phase") != "Running") continue;
      if (!running) running = running_pods(node);
      if (!running) return false;
      if (const auto reason = stale_status(pod, *running)) throw NotYet(node, *reason);
    }
    return true;
  }

  /// Nothing if the cluster is set up so that the API cannot ask, which no wait would mend.
  std::optional<Json> running_pods(const Instance& node) {
    try {
      return field_at(Json::parse(read(running_pods_path(node))), "/items");
    } catch (const Error& error) {
      const auto* refusal = dynamic_cast<const ApiError*>(&error);
      const bool is_turned_off = refusal != nullptr && refusal->status == 405;
      // The API passes on no more than Go's words for it.
      const bool lacks_certificate = contains(error.message, "tls: ") || contains(error.message, "x509: ");
      if (!is_turned_off && !lacks_certificate) throw NotYet(node, "its kubelet does not answer: " + error.message);
      if (wait_.extent == Extent::everything)
        warn_once(fmt::format("{}: `kubectl exec` and `kubectl logs` cannot work: {}", node.guest.name, error.message));
      return std::nullopt;
    }
  }

  /// Pods that are no add-on's may have reasons of their own never to start, so they get only a while.
  void await_pods_that_come_back(const Json& pods) {
    for (const auto& node : nodes_) {
      for (const auto& pod : pods) {
        if (text_at(pod, "/spec/nodeName") != node.guest.name || !is_coming_back(pod)) continue;
        const std::string reason = "the pod " + text_at(pod, "/metadata/name") + " has not been started again";
        if (!only_pods_missing_since_) only_pods_missing_since_ = Clock::now();
        if (since(*only_pods_missing_since_) < grace()) throw NotYet(node, reason);
        warn_once(node.guest.name + ": " + reason);
      }
    }
  }

  /// Those of the system and of the add-ons, as far as the cluster has them. Each is available by its own status.
  Json available_workloads() {
    Json found = Json::array();
    const auto add = [&](const Json& object) {
      if (object.is_null()) return;
      if (const auto reason = unready(object)) throw NotYet(object, *reason);
      found.push_back(object);
    };
    add(get(proxy_path));
    add(get(dns_path));
    if (wait_.extent < Extent::everything) return found;

    const Journal journal = cluster_.folder.journal();
    const Json applied = journal.section(notes::applied);
    std::set<std::string> unnoted_charts;
    for (const auto& [key, signature] : applied.items()) {
      // Format 1 of the journal need not have this note.
      const Json noted = journal.get(notes::workloads, key);
      if (noted.is_null() && Release::from_key(key)) unnoted_charts.insert(key);
      Strings paths = noted.is_null() ? journal.section(notes::objects).value(key, Strings()) : noted.get<Strings>();
      std::erase_if(paths, std::not_fn(is_workload));
      const auto present = get_all(paths);
      for (const auto& path : paths) {
        if (present.contains(path)) add(present.at(path));
        if (!present.contains(path) && !noted.is_null()) miss_workload(key, path);
      }
    }
    if (unnoted_charts.empty()) return found;
    for (const std::string kind : {"Deployment", "DaemonSet", "StatefulSet"}) {
      for (auto& object :
           items("/apis/apps/v1/" + lower(kind) + "s?labelSelector=app.kubernetes.io/managed-by%3DHelm")) {
        const Release release{text_at(object, "/metadata/annotations/meta.helm.sh~1release-namespace"),
                              text_at(object, "/metadata/annotations/meta.helm.sh~1release-name")};
        object.update({{"apiVersion", "apps/v1"}, {"kind", kind}});
        if (unnoted_charts.contains(release.key())) add(object);
      }
    }
    return found;
  }

  std::map<std::string, Json> get_all(const Strings& paths) const {
    try {
      return api_.get_all(paths);
    } catch (const Error& error) {
      throw ConnectionError(error.message);
    }
  }

  [[noreturn]] void miss_workload(const std::string& addon, const std::string& path) {
    const std::string reason = fmt::format("{}: its workload {} is gone", addon, Path(path).filename().string());
    const std::string advice = "`k8slab up` applies the add-on again.";
    if (!wait_.expects_help) throw Error(reason, advice);
    warn_once(reason + ". " + advice);
    throw ConnectionError(reason);
  }

  void look_at_services(const Json& pods) const {
    if (const auto reason = stale_endpoints(items(dns_endpoints_path), pods)) throw ConnectionError("DNS: " + *reason);
    // Until it exists, the API refuses the user's first pod.
    if (get(account_path).is_null()) throw ConnectionError("the default service account does not exist yet");
  }

  /// Returns whether it is new.
  bool warn_once(const std::string& message) {
    const bool is_new = told_.insert(message).second;
    if (is_new) reporter_.warn(message);
    return is_new;
  }

  static std::string console_of(const Instance& node) {
    return state_and_console(node, [&] { return end_of_console(node); });
  }

  std::string evidence_for(const std::optional<NotYet>& reason) const {
    if (!has_api_ && !reason) return console_of(cluster_.instances.front());
    if (reason && reason->node != nullptr)
      return trim((has_api_ ? diagnose(api_, "", "") : "") + "\n" + console_of(*reason->node));
    const Json metadata = reason ? reason->metadata : Json();
    return diagnose(api_, text_at(metadata, "/namespace"), text_at(metadata, "/name"));
  }

  const ExistingCluster& cluster_;
  const ReadyWait& wait_;
  Deadlines deadline_;
  Reporter& reporter_;
  KubeClient api_;
  Instances nodes_;
  bool has_api_ = false;
  bool is_first_look_ = true;
  /// For the first look alone: by path, and by domain.
  StringMap early_answers_;
  StringMap early_boots_;
  StringMap confirmed_boots_;
  std::optional<Clock::time_point> consoles_read_;
  std::optional<Clock::time_point> only_pods_missing_since_;
  std::map<std::string, Clock::time_point> unregistered_since_;
  std::map<std::string, int> panics_;
  std::map<std::string, GuestWatch> watches_;
  std::set<std::string> told_;
};

}  // namespace

bool is_workload(const std::string& path) {
  return path.starts_with("/apis/apps/") || path.starts_with("/apis/apiregistration.k8s.io/");
}

StringMap lost_workloads(const KubeClient& api, const Journal& journal) {
  StringMap lost;
  const Json workloads = journal.section(notes::workloads);
  for (const auto& [addon, paths] : workloads.items()) {
    const auto present = api.get_all(paths.get<Strings>(), Detail::metadata);
    for (const std::string path : paths) {
      if (!present.contains(path)) lost.emplace(addon, path);
    }
  }
  return lost;
}

StringMap ready_boots(const ExistingCluster& cluster, Reporter& reporter) {
  if (!cluster.is_formed()) return {};
  try {
    return ReadyWatch(cluster, {Extent::nodes}, cluster.deadlines(2s), reporter).look_once();
  } catch (const Error& error) {
    log_debug(error.message);
    return {};
  }
}

void await_ready(const ExistingCluster& cluster, const ReadyWait& wait, Deadlines deadline, Reporter& reporter) {
  run_step(reporter, wait.nodes.size() == 1 && wait.extent == Extent::nodes ? wait.nodes.front() : cluster.name(),
           "wait until Ready", [&] { ReadyWatch(cluster, wait, deadline, reporter).await(); });
}

}  // namespace k8slab
