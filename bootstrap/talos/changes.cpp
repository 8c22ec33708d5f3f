#include <fmt/format.h>

#include <regex>

#include "bootstrap/membership.h"
#include "bootstrap/talos/machine_config.h"
#include "bootstrap/talos/talos.h"
#include "kube/readiness.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// `talosctl upgrade-k8s` leaves the cluster file behind, and the file's configuration would then undo its work.
void refuse_downgrade(const Node& node, const std::string& diff, const std::string& config, Version wanted) {
  static const std::regex image(R"((kubelet|kube-apiserver):v(\d+\.\d+\.\d+))");
  for (std::sregex_iterator match(diff.begin(), diff.end(), image), end; match != end; ++match) {
    const std::string running = match->str(2);
    if (contains(config, match->str()) || Version::parse(running) <= wanted) continue;
    throw Error(
        fmt::format("{} runs Kubernetes {}, and the file would take it back to {}", node.name, running, wanted.str()),
        fmt::format("Set kubernetes.version to {} in the file.", running));
  }
}

void wait_for_static_pods(const Context& context, const Node& node, const std::string& tag) {
  for (const char* component : {"kube-apiserver", "kube-controller-manager", "kube-scheduler"}) {
    const std::string path = fmt::format("/api/v1/namespaces/kube-system/pods/{}-{}", component, node.name);
    wait_until(component, context.deadline(10min), [&]() -> Pending {
      const Json pod = context.api.get(path).value_or(Json());
      const std::string image = text_at(pod, "/spec/containers/0/image");
      return image.ends_with(":" + tag) ? unmet_condition(pod, "Ready") : Pending("it does not run " + tag + " yet");
    });
  }
}

/// Talos makes this object once, and never changes it.
void upgrade_kube_proxy(const KubeClient& api, const std::string& tag) {
  const std::string path = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy";
  const auto daemon_set = api.get(path);
  if (!daemon_set) return;
  Json containers = field_at(*daemon_set, "/spec/template/spec/containers");
  const std::string image = text_at(containers, "/0/image");
  containers[0]["image"] = image.substr(0, image.rfind(":v")) + ":" + tag;
  api.merge_patch(path, {{"spec", {{"template", {{"spec", {{"containers", containers}}}}}}}});
}

}  // namespace

bool Talos::must_reboot(const Node& node, const Endpoint& api, Duration timeout) const {
  const std::string config = machine_config(cluster_, node, credentials_, tuning_);
  try {
    const ConfigTrial trial = TalosClient(node.address(), api, credentials_.os_admin, timeout).try_config(config);
    refuse_downgrade(node, trial.diff, config, cluster_.kubernetes.version);
    return trial.needs_reboot;
  } catch (const GrpcError& error) {
    if (error.status != GrpcStatus::invalid_argument) throw;
    throw Error(fmt::format("Talos on {} refuses its new configuration: {}", node.name, error.message),
                "The node keeps the one that it has. Correct talos.patches; `k8slab render` writes the whole result.");
  }
}

void Talos::configure(const Context& context, const Nodes& nodes, bool /*gives_logins*/) {
  for (const auto& node : nodes) {
    context.step(node, "apply its configuration", [&] {
      wait_until("Talos to take it", context.deadline(5min), [&]() -> Pending {
        const bool at_next_boot = must_reboot(node, context.reach(node, talos_port), context.deadline(30s));
        client(context, node).apply_config(machine_config(cluster_, node, credentials_, tuning_), at_next_boot);
        return {};
      });
    });
  }
}

void Talos::upgrade_image(const Context& context, const Node& node) {
  const auto running_older = [&]() -> Pending {
    const std::string running = client(context, node).version();
    return Version::parse(running) < cluster_.talos_version ? Pending("it runs " + running) : std::nullopt;
  };
  context.step(node, "upgrade to Talos " + cluster_.talos_version.str(), [&] {
    try {
      if (running_older()) client(context, node, 10min).upgrade(cluster_.image.installer);
    } catch (GrpcError& error) {
      error.hint = fmt::format("The node pulls {} itself: check that it reaches that registry or one of `mirrors`.",
                               cluster_.image.installer);
      throw;
    }
    wait_until("it to boot that release", context.deadline(15min), running_older);
  });
}

void Talos::upgrade(const Context& context, const Node& node, UpgradeTurn turn) {
  const std::string tag = "v" + cluster_.kubernetes.version.str();
  configure(context, {node}, true);
  context.step(node, "wait for Kubernetes " + tag, [&] {
    if (node.is_control_plane()) wait_for_static_pods(context, node, tag);
    wait_for_kubelet_release(context, node, cluster_.kubernetes.version);
    // It must not be newer than any API server.
    if (turn.is_last) upgrade_kube_proxy(context.api, tag);
  });
}

}  // namespace k8slab
