#pragma once

#include <optional>

#include "core/progress.h"
#include "core/text.h"

namespace k8slab {

/// The command line. Each command reads the options that `arguments.cpp` gives it.
struct Options {
  std::string uri;
  bool json = false;
  bool verbose = false;
  /// A cluster file, or a cluster's name where the command takes one.
  std::string cluster;
  std::string name;
  Strings variables;
  std::optional<Duration> timeout;
  bool yes = false;
  bool lock = false;
  Strings rebuild;
  std::string source;
  std::string output;
  bool merge = false;
  bool force = false;
  std::string server;
  std::string node;
  /// What follows the command's own arguments: a remote command, ports, or flags for Ansible.
  Strings rest;
  std::string address = "127.0.0.1";
  std::string playbook;
  std::string junit;

  std::string snapshot;
  bool keep_snapshots = false;
  bool keep_on_failure = false;
  bool dry_run = false;
  bool all = false;
  bool full = false;
  std::string archive;
  std::string arch;
  std::string pool;
  /// The subcommand's name, where several share one function.
  std::string verb;
  Strings nodes;
  std::string disk_rate;
  std::string network_rate;
  std::string shell;
};

/// Returns the exit code.
using Command = int (*)(const Options&, Reporter&);

/// Nothing where the command line is already answered, as `--help` is.
std::optional<std::pair<Command, Options>> parse_arguments(int count, char** words);

struct CommandHelp {
  /// "snapshot save"; empty for k8slab itself.
  std::string path;
  std::string description;
  /// Each argument and flag, as it is typed, with its description.
  std::vector<std::pair<std::string, std::string>> arguments;
  /// The subcommands and long flags that may follow it.
  Strings words;
};

std::vector<CommandHelp> describe_commands();

int up_command(const Options& options, Reporter& reporter);
int plan_command(const Options& options, Reporter& reporter);
int down_command(const Options& options, Reporter& reporter);
int init_command(const Options& options, Reporter& reporter);
int validate_command(const Options& options, Reporter& reporter);
int render_command(const Options& options, Reporter& reporter);
int kubeconfig_command(const Options& options, Reporter& reporter);
int talosconfig_command(const Options& options, Reporter& reporter);
int list_command(const Options& options, Reporter& reporter);
int status_command(const Options& options, Reporter& reporter);
int ssh_command(const Options& options, Reporter& reporter);
int copy_command(const Options& options, Reporter& reporter);
int console_command(const Options& options, Reporter& reporter);
int forward_command(const Options& options, Reporter& reporter);
int stop_command(const Options& options, Reporter& reporter);
int start_command(const Options& options, Reporter& reporter);
int inventory_command(const Options& options, Reporter& reporter);
int playbook_command(const Options& options, Reporter& reporter);
int snapshot_save_command(const Options& options, Reporter& reporter);
int snapshot_restore_command(const Options& options, Reporter& reporter);
int snapshot_export_command(const Options& options, Reporter& reporter);
int snapshot_import_command(const Options& options, Reporter& reporter);
int snapshot_list_command(const Options& options, Reporter& reporter);
int snapshot_delete_command(const Options& options, Reporter& reporter);
int images_list_command(const Options& options, Reporter& reporter);
int images_pull_command(const Options& options, Reporter& reporter);
int images_prune_command(const Options& options, Reporter& reporter);
int bundle_save_command(const Options& options, Reporter& reporter);
int bundle_load_command(const Options& options, Reporter& reporter);
int run_command(const Options& options, Reporter& reporter);
int gc_command(const Options& options, Reporter& reporter);
int logs_command(const Options& options, Reporter& reporter);
int load_command(const Options& options, Reporter& reporter);
int fault_command(const Options& options, Reporter& reporter);
int heal_command(const Options& options, Reporter& reporter);
int doctor_command(const Options& options, Reporter& reporter);
int schema_command(const Options& options, Reporter& reporter);
int completion_command(const Options& options, Reporter& reporter);
int manual_command(const Options& options, Reporter& reporter);
int version_command(const Options& options, Reporter& reporter);

}  // namespace k8slab
