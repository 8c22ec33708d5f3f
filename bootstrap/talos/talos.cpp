#include "bootstrap/talos/talos.h"

#include <fmt/format.h>

#include <algorithm>

#include "bootstrap/membership.h"
#include "bootstrap/notes.h"
#include "bootstrap/talos/machine_config.h"
#include "core/log.h"
#include "core/tasks.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// Talos starts a service again without end. A joining etcd may need a few tries.
void expect_few_crashes(const TalosService& service) {
  if (service.state == "Waiting" && service.crashes >= 12)
    throw Error(fmt::format("{} has crashed {} times in a row", service.id, service.crashes));
}

Nodes control_planes_among(Nodes nodes) {
  std::erase_if(nodes, [](const Node& node) { return !node.is_control_plane(); });
  return nodes;
}

/// For calls that Talos refuses with a plain error until etcd is up.
void wait_through_refusals(const std::string& what, Duration timeout, const std::function<Pending()>& probe) {
  wait_until(what, timeout, [&]() -> Pending {
    try {
      return probe();
    } catch (const GrpcError& error) {
      if (error.status != GrpcStatus::unknown && error.status != GrpcStatus::failed_precondition) throw;
      return error.message;
    }
  });
}

}  // namespace

Documents Talos::seed(const Node& node) const {
  // With meta-data or network-config beside it, Talos's releases each behave in their own way.
  return {{"user-data", machine_config(cluster_, node, credentials_, tuning_)}};
}

Documents Talos::client_files() const {
  return {{"talosconfig", talosconfig(cluster_, credentials_)}, {"talos-secrets.yaml", to_yaml(credentials_.bundle())}};
}

TalosClient Talos::client(const Context& context, const Node& node, Duration patience) const {
  return {node.address(), context.reach(node, talos_port), credentials_.os_admin, context.deadline(patience)};
}

void Talos::wait_for_talos(const Context& context, const Node& node) const {
  context.step(node, "wait for the Talos API", [&] {
    // An invalid configuration keeps the port shut, and only the console says why.
    wait_until("an answer", context.deadline(5min), [&]() -> Pending {
      const std::string running = client(context, node).version();
      const auto version = Version::parse(running);
      const bool awaits_upgrade = !cluster_.image.installer.empty() && version < cluster_.talos_version;
      if (version && !awaits_upgrade && version->minor_str() != cluster_.talos_version.minor_str()) {
        context.reporter.warn(
            fmt::format("{} runs Talos {}, but was configured for v{}; set talos.version to match the image", node.name,
                        running, cluster_.talos_version.str()));
      }
      return {};
    });
  });
}

void Talos::add_log(const Context& context, const Node& node, const std::string& service, Error& error) const {
  try {
    error.evidence = tail(client(context, node).service_log(service, 20));
  } catch (const Error& unreadable) {
    // A service that never started has no log; the console is shown instead.
    log_debug(unreadable.message);
  }
  error.hint = fmt::format(
      "{}For more, "
      "`k8slab talosconfig {} --merge`, then `talosctl --nodes {} logs {}`. `k8slab up` tries again, and "
      "`k8slab up --rebuild {}` makes the node anew.",
      cluster_.takes_payload()
          ? ""
          : "This release of Talos pulls its images itself: check that nodes reach their registries or `mirrors`. ",
      cluster_.name, node.address().str(), service, node.name);
}

void Talos::wait_for_service(const Context& context, const Node& node, const std::string& service) const {
  const TalosClient talos = client(context, node);
  context.step(node, "wait for " + service, [&] {
    try {
      std::optional<Clock::time_point> failed_at;
      wait_until("it to be healthy", context.deadline(10min), [&]() -> Pending {
        const auto services = talos.services();
        const auto found = std::ranges::find(services, service, &TalosService::id);
        if (found == services.end()) return "it has not been started";
        // Talos does not start a failed service again, unless it has just been told to.
        failed_at = found->state == "Failed" ? std::optional(failed_at.value_or(Clock::now())) : std::nullopt;
        if (failed_at && since(*failed_at) > 2s * context.deadline.factor) throw Error(found->last_event);
        expect_few_crashes(*found);
        return found->state == "Running" && found->healthy ? std::nullopt
                                                           : Pending(found->state + ": " + found->last_event);
      });
    } catch (Error& error) {
      add_log(context, node, service, error);
      throw;
    }
  });
}

/// A kubelet is healthy before it has looked at the node, and only its log tells why a pod does not start.
void Talos::wait_for_kubernetes(const Context& context, const Node& node) const {
  const TalosClient talos = client(context, node);
  auto checked = Clock::now();
  try {
    wait_for_api(context, node, [&] {
      if (since(checked) < 500ms * context.deadline.factor) return;
      checked = Clock::now();
      for (const auto& service : talos.services()) {
        if (service.id == "kubelet") expect_few_crashes(service);
      }
    });
  } catch (Error& error) {
    add_log(context, node, "kubelet", error);
    throw;
  }
}

void Talos::prepare(const Context& context, const Nodes& nodes) {
  // A worker gets its certificate from a control plane, so with a VIP it is mute until etcd runs.
  context.phases.run("talos api", [&] {
    for_each_parallel(control_planes_among(nodes), [&](const Node& node) { wait_for_talos(context, node); });
  });
}

void Talos::bootstrap_once(const Context& context, const Nodes& control_planes) const {
  if (context.journal.get(notes::cluster, "bootstrapped") == true) return;
  // Any other node that was asked too would found an etcd of its own, so the choice is noted before the call.
  auto founder = std::ranges::find_if(
      control_planes, [&](const Node& node) { return context.journal.get(notes::cluster, "founder") == node.name; });
  if (founder == control_planes.end()) founder = control_planes.begin();
  context.journal.set(notes::cluster, "founder", founder->name);
  context.step(*founder, "bootstrap etcd", [&] {
    wait_through_refusals("Talos to accept", context.deadline(5min), [&]() -> Pending {
      client(context, *founder).bootstrap();
      return {};
    });
  });
  // Talos forgets the call if it reboots before etcd has data, so until then each run repeats it.
  wait_for_service(context, *founder, "etcd");
  context.journal.set(notes::cluster, "bootstrapped", true);
}

void Talos::wait_for_etcd_members(const Context& context, const Nodes& control_planes) const {
  context.step(control_planes.front(), "wait for etcd's members", [&] {
    wait_through_refusals("every control plane to vote", context.deadline(5min), [&]() -> Pending {
      const auto members = client(context, control_planes.front()).etcd_members();
      for (const auto& node : control_planes) {
        const auto member = std::ranges::find(members, node.name, &EtcdMember::hostname);
        if (member == members.end()) return node.name + " has not joined";
        if (member->is_learner) return node.name + " is still a learner";
      }
      return {};
    });
  });
}

void Talos::join(const Context& context, const Nodes& nodes) {
  const Nodes control_planes = control_planes_among(nodes);
  context.phases.run("control plane", [&] {
    bootstrap_once(context, control_planes);
    for_each_parallel(control_planes, [&](const Node& node) { wait_for_service(context, node, "etcd"); });
    wait_for_etcd_members(context, control_planes);
    for_each_parallel(control_planes, [&](const Node& node) { wait_for_service(context, node, "kubelet"); });
    wait_for_kubernetes(context, control_planes.front());
  });
  context.phases.run("join", [&] {
    for_each_parallel(nodes, [&](const Node& node) {
      if (node.is_control_plane()) return;
      wait_for_talos(context, node);
      wait_for_service(context, node, "kubelet");
    });
  });
}

void Talos::leave_etcd(const Context& context, const Guest& leaving, const Node& staying) {
  const TalosClient talos = client(context, staying);
  context.step(staying, "remove " + leaving.name + " from etcd", [&] {
    wait_through_refusals("etcd", context.deadline(2min), [&]() -> Pending {
      for (const auto& member : talos.etcd_members()) {
        if (member.hostname == leaving.name) talos.remove_etcd_member(member.id);
      }
      return {};
    });
  });
}

}  // namespace k8slab
