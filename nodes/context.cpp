#include "nodes/context.h"

#include <fmt/format.h>

#include "core/tasks.h"
#include "nodes/watch.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

struct Watched {
  explicit Watched(const Instance& it)
      : instance(it), watch(*it.hypervisor, it.domain, console_volume(it.domain), it.power) {}

  Instance instance;
  GuestWatch watch;
};

void run_watched(Watched& node, Reporter& reporter, const std::string& action, const Task& work) {
  const std::string& name = node.instance.guest.name;
  const auto now = describe_domain(node.instance.connection(), node.instance.domain).value_or(DomainInfo()).mark;
  const bool has_new_kernel = now && now->is_kernel_untried;
  const std::string way_back =
      "If its kernel is at fault, change `kernel` in the file and run `k8slab up`. Its data stays.";
  const std::string after_panic = has_new_kernel ? way_back : advice_after_panic(node.instance);
  const auto guard = [&] { node.watch.check(reporter, name, after_panic); };
  try {
    run_step(reporter, name, action, [&] { run_guarded(guard, work); });
  } catch (Error& error) {
    if (error.evidence.empty()) error.evidence = state_and_console(node.instance, [&] { return node.watch.console(); });
    if (error.hint.empty()) {
      error.hint = fmt::format(
          "`k8slab console {}` attaches to the node. `k8slab up` carries on from here, and --timeout gives it longer.",
          node.instance.domain);
      if (has_new_kernel) error.hint += " " + way_back;
    }
    throw;
  }
}

}  // namespace

Context make_context(const Instances& instances, const KubeClient& api, Reporter& reporter, Phases& phases,
                     Journal& journal, Deadlines deadline, bool accepts_cloud_init_errors) {
  const auto nodes = std::make_shared<std::map<std::string, Watched>>();
  for (const auto& instance : instances) nodes->try_emplace(instance.guest.name, instance);
  const auto reach = [nodes](const Guest& guest, int port) { return nodes->at(guest.name).instance.reach(port); };
  const auto step = [nodes, &reporter](const Guest& guest, const std::string& action, const Task& work) {
    run_watched(nodes->at(guest.name), reporter, action, work);
  };
  return {reporter, phases, journal, deadline, api, accepts_cloud_init_errors, reach, step};
}

}  // namespace k8slab
