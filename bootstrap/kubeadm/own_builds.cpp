#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "bootstrap/embedded.h"
#include "bootstrap/kubeadm/config.h"
#include "bootstrap/kubeadm/kubeadm.h"
#include "bootstrap/runtimes/runtime.h"
#include "cluster/catalogue.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "images/oci_archive.h"
#include "kube/readiness.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

constexpr const char* build_label = "k8slab/build";

bool is_of_kubernetes(const std::string& name) {
  return std::ranges::count(kubernetes_programs, name) > 0;
}

bool is_ready(const Json& pod) {
  return !unmet_condition(pod, "Ready");
}

/// Those that run in an image of their own.
bool is_component(const std::string& name) {
  return is_of_kubernetes(name) && name.starts_with("kube-");
}

bool is_for(const Node& node, const std::string& name) {
  if (name == "kubelet") return !node.kubelet;
  return !is_component(name) || name == "kube-proxy" || node.is_control_plane();
}

/// What nodes are sent, each made once.
class Parcels {
 public:
  Parcels(const Cluster& cluster, const OwnPrograms& own, Fetcher& fetcher)
      : cluster_(cluster), own_(own), fetcher_(fetcher) {}

  /// The user's, or else the release's. Empty if the release has no such program.
  Path of(const std::string& name, const Node& node) {
    const std::scoped_lock lock(mutex_);
    const auto own = own_.programs.find(name);
    const bool is_own = own != own_.programs.end() && is_for(node, name);
    if (is_component(name)) return image(name, is_own ? own->second.path : Path());
    if (is_own) return own->second.path;
    if (name == "kubelet" && node.kubelet) return fetcher_.file(kubelet_source(*node.kubelet)).path;
    if (is_of_kubernetes(name)) return fetcher_.file(program_source(cluster_, name)).path;
    if (!released_) released_ = programs_of_runtime(cluster_, fetcher_, scratch_.path());
    return released_->contains(name) ? released_->at(name).path : Path();
  }

 private:
  Path image(const std::string& name, const Path& program) {
    Path archive = scratch_.path() / (name + ".tar");
    if (std::filesystem::exists(archive)) return archive;
    ContainerImage image = fetcher_.container_image(component_images(cluster_).at(name));
    if (!program.empty()) image = with_program(image, "usr/local/bin/" + name, program, scratch_.path());
    write_oci_archive(image, archive);
    return archive;
  }

  const Cluster& cluster_;
  const OwnPrograms& own_;
  Fetcher& fetcher_;
  std::mutex mutex_;
  TemporaryFolder scratch_;
  std::optional<Programs> released_;
};

/// Replaces what has changed on one node.
class BuildInstaller {
 public:
  BuildInstaller(const Cluster& cluster, const Context& context, NodeShells& shells, const Node& node)
      : cluster_(cluster), context_(context), shells_(shells), node_(node) {}

  void install(const OwnPrograms& own, Parcels& parcels) {
    context_.step(node_, "compare its programs", [&] { compare(own); });
    if (changes_.empty()) return;
    std::vector<Strings> notes;
    for (const auto& change : changes_) {
      context_.step(node_, "receive " + change.first, [&] { send(change.first, parcels.of(change.first, node_)); });
      notes.push_back({"note", change.first, change.second});
    }
    restart();
    notes.insert(notes.begin(), Strings{"sync"});
    run(notes);
  }

 private:
  std::string run(const std::vector<Strings>& calls, const std::optional<Path>& input = {}) {
    const std::string script = fmt::format("{}{}{}", runtime_named(cluster_.runtime.name).script(),
                                           embedded::own_builds_sh, shell_lines(calls));
    return shells_.run(node_, {"bash", "-c", script}, context_.deadline(5min), input);
  }

  void compare(const OwnPrograms& own) {
    StringMap noted;
    for (const auto& line : split(run({{"list"}}), '\n')) {
      const Strings parts = split(line, ':');
      if (parts.size() == 2 && !contains(parts[0], " ")) noted[parts[0]] = parts[1];
    }
    is_member_ = noted.erase("member") > 0;
    for (const auto& [name, origin] : noted) changes_[name] = "";
    for (const auto& [name, program] : own.programs) {
      if (!is_for(node_, name)) continue;
      // An upgrade puts the new release's in its place.
      changes_[name] = program.sha256 + " over " + cluster_.kubernetes.version.str();
      if (noted[name] == changes_[name]) changes_.erase(name);
    }
  }

  void send(const std::string& name, const Path& file) {
    if (file.empty()) {
      run({{"remove_program", name}});
    } else {
      run({{is_component(name) ? "take_image" : "take_program", name}}, file);
    }
  }

  void restart() {
    const std::string service = runtime_named(cluster_.runtime.name).service();
    if (changes_.contains(service)) context_.step(node_, "restart " + service, [&] { run({{"restart_runtime"}}); });
    if (!is_member_) return;
    if (changes_.contains("kubelet")) context_.step(node_, "restart the kubelet", [&] { run({{"restart_kubelet"}}); });
    // The others need the API, which sorts first.
    for (const auto& change : changes_) {
      const std::string& name = change.first;
      if (!is_component(name)) continue;
      context_.step(node_, "restart " + name,
                    [&] { name == "kube-proxy" ? restart_proxy() : restart_static_pod(name); });
    }
  }

  Json pods(const std::string& selector) const {
    return context_.api.list(fmt::format(
        "/api/v1/namespaces/kube-system/pods?labelSelector={}&fieldSelector=spec.nodeName%3D{}", selector, node_.name));
  }

  void persist(const std::string& goal, const std::function<Pending()>& check) const {
    wait_until(goal, context_.deadline(5min), [&]() -> Pending {
      try {
        return check();
      } catch (const ApiError& error) {
        return error.message;
      }
    });
  }

  void restart_static_pod(const std::string& name) {
    const std::string value = "b" + random_digits(12);
    run({{"relabel", name, value}});
    persist("its new pod", [&]() -> Pending {
      const Json found = pods(fmt::format("{}%3D{}", build_label, value));
      return std::ranges::any_of(found, is_ready) ? std::nullopt : Pending("it is not ready");
    });
  }

  void restart_proxy() {
    std::optional<Json> old;
    persist("its new pod", [&]() -> Pending {
      const Json found = pods("k8s-app%3Dkube-proxy");
      if (!old) old = found;
      // The cluster may do without it.
      if (old->empty()) return {};
      const std::string old_name = text_at(old->front(), "/metadata/name");
      for (const auto& pod : found) {
        if (text_at(pod, "/metadata/name") != old_name && is_ready(pod)) return {};
        if (text_at(pod, "/metadata/name") == old_name)
          context_.api.remove("/api/v1/namespaces/kube-system/pods/" + old_name);
      }
      return "it is not ready";
    });
  }

  const Cluster& cluster_;
  const Context& context_;
  NodeShells& shells_;
  const Node& node_;
  bool is_member_ = false;
  /// What each name will then have been made from. Empty where it goes back to the release's.
  StringMap changes_;
};

}  // namespace

void Kubeadm::install_builds(const Context& context, const Nodes& nodes, const OwnPrograms& own, Fetcher& fetcher) {
  Parcels parcels(cluster_, own, fetcher);
  for_each_parallel(nodes,
                    [&](const Node& node) { BuildInstaller(cluster_, context, shells_, node).install(own, parcels); });
}

}  // namespace k8slab
