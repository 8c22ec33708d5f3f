#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "nodes/chaos.h"

namespace k8slab {
namespace {

struct FaultArguments : ChangeArguments {
  std::string kind;
  Strings nodes;
  std::string disk_rate;
  std::string network_rate;
  std::string disk;
};

std::optional<Bytes> read_rate(const std::string& flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const auto rate = parse_size(replace_all(lower(text), "/s", ""));
  if (!rate || *rate < KiB)
    throw UsageError(fmt::format("{}: expected bytes a second from 1KiB up, such as 2MiB, got \"{}\"", flag, text));
  return rate;
}

int report(const FaultArguments& arguments, const Target& target, const Strings& nodes) {
  const bool is_over = arguments.kind == "heal" || arguments.kind == "reboot";
  const char* next = is_over ? "`k8slab wait` waits until the cluster is Ready" : "`k8slab fault heal` undoes it";
  print_result(
      arguments.json, {{"name", target.name}, {"action", arguments.kind}, {"nodes", nodes}},
      nodes.empty() ? "no fault is in force" : fmt::format("{} {}: done; {}", arguments.kind, join(nodes, ", "), next));
  return 0;
}

int fault_command(const FaultArguments& arguments, Reporter& reporter) {
  const Fault fault{arguments.kind, arguments.nodes, read_rate("--disk", arguments.disk_rate),
                    read_rate("--network", arguments.network_rate), arguments.disk};
  if (fault.kind == "throttle" && !fault.disk_rate && !fault.network_rate)
    throw UsageError("throttle needs --disk or --network", "For example: --disk 1MiB");
  const Target target = select_to_change(arguments, arguments.nodes.front());
  return report(arguments, target, cause_fault(target, fault, reporter));
}

int heal_command(const FaultArguments& arguments, Reporter& reporter) {
  const Target target = select_to_change(arguments, arguments.nodes.empty() ? "" : arguments.nodes.front());
  return report(arguments, target, heal_faults(target, arguments.nodes, reporter));
}

std::pair<Command&, FaultArguments&> add_fault(CommandLine& line, const std::string& kind,
                                               const std::string& description, const std::string& example = {}) {
  auto [command, arguments] = line.add("fault " + kind, description, fault_command, example);
  arguments.kind = kind;
  command.optional("NODES", arguments.nodes, "The nodes' names")->required();
  take_cluster_option(command, arguments);
  take_yes(command, arguments);
  return {command, arguments};
}

void add_throttle(CommandLine& line) {
  auto [command, arguments] = add_fault(line, "throttle", "Slow the nodes' disks or network", "cp-0 --disk 1MiB");
  command.option("--disk", "SIZE", arguments.disk_rate, "What each disk may move in a second");
  command.option("--network", "SIZE", arguments.network_rate, "What each interface may move in a second, each way");
}

void add_disk_fault(CommandLine& line, const std::string& kind, const std::string& description) {
  auto [command, arguments] = add_fault(line, kind, description, "worker-0 --disk data");
  command.option("--disk", "NAME", arguments.disk, "A disk's name, serial or device; all extra disks by default");
}

void add_heal(CommandLine& line) {
  auto [command, arguments] =
      line.add("fault heal", "Undo the faults, and start the nodes that were killed or paused", heal_command);
  arguments.kind = "heal";
  command.optional("NODES", arguments.nodes, "The nodes' names; all by default");
  take_cluster_option(command, arguments);
  take_yes(command, arguments);
}

}  // namespace

void add_fault_commands(CommandLine& line) {
  line.group("fault", "Break nodes on purpose, and heal them");
  add_fault(line, "kill", "Cut the nodes' power", "worker-0");
  add_fault(line, "pause", "Freeze the nodes");
  add_fault(line, "reboot", "Press the nodes' reset buttons");
  add_fault(line, "unplug", "Pull the nodes' network cables");
  add_fault(line, "partition", "Cut the nodes off from the other nodes, but not from you", "cp-1 cp-2");
  add_throttle(line);
  add_disk_fault(line, "eject", "Pull disks out of the nodes");
  add_disk_fault(line, "io-errors", "Have every read and write of the nodes' disks fail");
  add_heal(line);
}

}  // namespace k8slab
