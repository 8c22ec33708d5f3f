#include <fmt/format.h>
#include <unistd.h>

#include "bootstrap/notes.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/question.h"
#include "cli/selection.h"
#include "exports/travel.h"
#include "snapshots/delete.h"
#include "snapshots/save.h"
#include "snapshots/store.h"
#include "up/up.h"

namespace k8slab {
namespace {

struct SnapshotArguments : ChangeArguments {
  std::string snapshot;
};

struct RestoreArguments : SnapshotArguments {
  std::optional<Duration> timeout;
};

struct ExportArguments : SnapshotArguments {
  std::string output;
  bool with_passwords = false;
};

struct ImportArguments : CommonArguments {
  std::string file;
  std::string name;
  std::string pool;
};

int change_snapshot(const SnapshotArguments& arguments, const Target& target, const std::string& done,
                    const std::function<void(const Target&, const std::string&)>& change) {
  const auto start = Clock::now();
  const std::string name = snapshot_name(arguments.snapshot);
  change(target, name);
  print_result(arguments.json, {{"name", target.name}, {"snapshot", name}, {"seconds", seconds(since(start))}},
               fmt::format("{} the snapshot {} of {} in {}", done, name, target.name, format_duration(since(start))));
  return 0;
}

int snapshot_save_command(const SnapshotArguments& arguments, Reporter& reporter) {
  return change_snapshot(arguments, select_to_change(arguments), "saved",
                         [&](const auto& target, const auto& name) { save_snapshot(target, name, reporter); });
}

int snapshot_restore_command(const RestoreArguments& arguments, Reporter& reporter) {
  return change_snapshot(arguments, select_to_change(arguments), "restored", [&](const auto& target, const auto& name) {
    up({.target = target,
        .start = OwnSnapshot{name},
        .timeout = arguments.timeout,
        .confirm = ask_unless_told(arguments)},
       reporter);
    if (!notes::say_formed(ClusterFolder(target.name).journal().sections()))
      reporter.note("Kubernetes was not up yet at that time; `k8slab up` carries on from there");
  });
}

int snapshot_delete_command(const SnapshotArguments& arguments, Reporter& reporter) {
  return change_snapshot(arguments, select_to_delete_from(arguments), "deleted",
                         [&](const auto& target, const auto& name) { delete_snapshot(target, name, reporter); });
}

void expect_export_to(const Path& file, bool has_json) {
  if (!is_standard_stream(file)) return expect_output(file, Output::snapshot);
  if (has_json) throw UsageError("--json and the export cannot both go to standard output", "Leave --json out.");
  if (isatty(STDOUT_FILENO) != 0)
    throw UsageError("standard output is a terminal", "Send it to a pipe or a file, or name a file with --output.");
}

int snapshot_export_command(const ExportArguments& arguments, Reporter& reporter) {
  const auto start = Clock::now();
  const std::string name = snapshot_name(arguments.snapshot);
  const Target target = select_cluster(arguments);
  const Path file = arguments.output.empty() ? name + ".k8slab" : arguments.output;
  expect_export_to(file, arguments.json);
  const Passwords passwords = arguments.with_passwords ? Passwords::allow : Passwords::refuse;
  const Bytes size = export_snapshot(target, name, file, passwords, reporter);
  const std::string text = fmt::format(
      "exported {}/{} to {}: {} in {}\nIt holds the cluster's keys, so keep it as you would those.", target.name, name,
      is_standard_stream(file) ? "standard output" : file.string(), format_size(size), format_duration(since(start)));
  if (is_standard_stream(file)) {
    reporter.note(text);
    return 0;
  }
  print_result(
      arguments.json,
      {{"name", target.name}, {"snapshot", name}, {"file", file}, {"bytes", size}, {"seconds", seconds(since(start))}},
      text);
  return 0;
}

int snapshot_import_command(const ImportArguments& arguments, Reporter& reporter) {
  const auto start = Clock::now();
  if (is_standard_stream(arguments.file)) {
    if (isatty(STDIN_FILENO) != 0)
      throw UsageError("standard input is a terminal", "Send the export through a pipe, or name its file.");
  } else if (!std::filesystem::exists(arguments.file) || std::filesystem::is_directory(arguments.file)) {
    throw UsageError("there is no file " + arguments.file, "Name what `k8slab snapshot export` wrote.");
  }
  Host host = default_host(arguments.uri);
  if (!arguments.pool.empty()) host.pool = arguments.pool;
  const auto [cluster, name, was_there] = import_snapshot(host, arguments.file, lower(arguments.name), reporter);
  print_result(arguments.json, {{"name", cluster}, {"snapshot", name}, {"seconds", seconds(since(start))}},
               fmt::format("{0}/{1} {2}\nTo clone it: k8slab up --from {0}/{1} --name NAME", cluster, name,
                           was_there ? "is here already" : "was imported in " + format_duration(since(start))));
  return 0;
}

int snapshot_list_command(const ClusterArguments& arguments, Reporter& reporter) {
  const Target target = select_cluster(arguments);
  Hypervisors hypervisors = connect_to(target.hosts);
  const SnapshotStore store(hypervisors, ClusterFolder(target.name));
  Json list = Json::array();
  std::vector<Strings> rows{{"SNAPSHOT", "SAVED", "NODES", "SIZE", "STATE", "KUBERNETES", "IMAGE", "FILE"}};
  auto sizes = store.sizes();
  for (const auto& name : store.names()) {
    Snapshot snapshot;
    std::string state = "saved";
    try {
      snapshot = store.read(name);
    } catch (const Error& error) {
      state = store.is_finished(name) ? "unreadable" : "unfinished";
      reporter.warn(error.message + "; `k8slab snapshot delete " + name + " " + target.name + "` removes it");
    }
    const Bytes size = sizes[name];
    const auto heritage = snapshot.heritage.value_or(Snapshot::Heritage());
    const std::string release = text_at(heritage.cluster, "/kubernetes/version");
    const std::string image = text_at(heritage.cluster, "/image");
    list.push_back({{"name", name},
                    {"saved", snapshot.saved},
                    {"nodes", snapshot.machines.size()},
                    {"bytes", size},
                    {"state", state},
                    {"kubernetes", release},
                    {"image", image},
                    {"file", heritage.file}});
    rows.push_back({name, snapshot.saved, std::to_string(snapshot.machines.size()), format_size(size), state, release,
                    image, heritage.file});
  }
  print_result(arguments.json, list,
               list.empty() ? target.name + " has no snapshots; `k8slab snapshot save NAME` makes one" : table(rows));
  return 0;
}

void take_snapshot(const Command& command, SnapshotArguments& arguments) {
  command.required("NAME", arguments.snapshot, "The snapshot's name");
  take_cluster(command, arguments);
}

void add_snapshot_save(CommandLine& line) {
  auto [command, arguments] =
      line.add("snapshot save", "Keep every node's memory and disks as they are now", snapshot_save_command, "clean");
  take_snapshot(command, arguments);
  take_yes(command, arguments);
}

void add_snapshot_restore(CommandLine& line) {
  auto [command, arguments] = line.add("snapshot restore", "Return to a snapshot, and wait until the cluster is Ready",
                                       snapshot_restore_command, "clean");
  take_snapshot(command, arguments);
  command.timeout(arguments.timeout);
  command.junit();
  take_yes(command, arguments);
}

void add_snapshot_list(CommandLine& line) {
  auto [command, arguments] = line.add("snapshot list", "List the cluster's snapshots", snapshot_list_command);
  take_cluster(command, arguments);
}

void add_snapshot_delete(CommandLine& line) {
  auto [command, arguments] = line.add("snapshot delete", "Remove a snapshot", snapshot_delete_command);
  take_snapshot(command, arguments);
  take_yes(command, arguments);
}

void add_snapshot_export(CommandLine& line) {
  auto [command, arguments] =
      line.add("snapshot export", "Write a snapshot and its images to one file, which holds the cluster's keys",
               snapshot_export_command, "clean -o clean.k8slab");
  take_snapshot(command, arguments);
  command.option("-o,--output", "FILE", arguments.output, "The file, or - for standard output; NAME.k8slab by default");
  command.flag("--with-passwords", arguments.with_passwords, "Export it even if its nodes were given passwords");
}

void add_snapshot_import(CommandLine& line) {
  auto [command, arguments] = line.add("snapshot import", "Read an exported snapshot, so that it can be cloned here",
                                       snapshot_import_command, "clean.k8slab");
  command.required("FILE", arguments.file, "What `snapshot export` wrote, or - for standard input");
  command.option("--name", "NAME", arguments.name, "Keep it under this cluster's name instead of its own");
  command.option("--pool", "POOL", arguments.pool, "The pool for it and its clones; default by default");
}

}  // namespace

void add_snapshot_commands(CommandLine& line) {
  line.group("snapshot", "Save the whole cluster, memory and all, to return to it or clone it");
  add_snapshot_save(line);
  add_snapshot_restore(line);
  add_snapshot_list(line);
  add_snapshot_delete(line);
  add_snapshot_export(line);
  add_snapshot_import(line);
}

}  // namespace k8slab
