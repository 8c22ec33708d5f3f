#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "operations/chaos.h"

namespace k8slab {
namespace {

std::optional<Bytes> read_rate(const std::string& flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const auto rate = parse_size(replace_all(lower(text), "/s", ""));
  if (!rate || *rate < KiB)
    throw UsageError(fmt::format("{}: expected bytes a second from 1KiB up, such as 2MiB, got \"{}\"", flag, text));
  return rate;
}

int report(const Options& options, const Target& target, const Strings& nodes) {
  const bool is_over = options.verb == "heal" || options.verb == "reboot";
  const char* next = is_over ? "`k8slab up` waits until the cluster is Ready" : "`k8slab fault heal` undoes it";
  print_result(
      options.json, {{"name", target.name}, {"action", options.verb}, {"nodes", nodes}},
      nodes.empty() ? "no fault is in force" : fmt::format("{} {}: done; {}", options.verb, join(nodes, ", "), next));
  return 0;
}

}  // namespace

int fault_command(const Options& options, Reporter& reporter) {
  const Fault fault{options.verb, options.nodes, read_rate("--disk", options.disk_rate),
                    read_rate("--network", options.network_rate)};
  if (fault.kind == "throttle" && !fault.disk_rate && !fault.network_rate)
    throw UsageError("throttle needs --disk or --network", "For example: --disk 1MiB");
  const Target target = select_cluster(options);
  return report(options, target, cause_fault(target, fault, reporter));
}

int heal_command(const Options& options, Reporter& reporter) {
  const Target target = select_cluster(options);
  return report(options, target, heal_faults(target, options.nodes, reporter));
}

}  // namespace k8slab
