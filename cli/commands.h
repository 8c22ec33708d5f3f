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
  std::string output;
  bool merge = false;
  bool force = false;
  std::string server;
  std::string node;
  /// What follows the command's own arguments: a remote command, ports, or flags for Ansible.
  Strings rest;
  std::string address = "127.0.0.1";
  std::string playbook;
};

/// Returns the exit code.
using Command = int (*)(const Options&, Reporter&);

/// Nothing where the command line is already answered, as `--help` is.
std::optional<std::pair<Command, Options>> parse_arguments(int count, char** words);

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
int console_command(const Options& options, Reporter& reporter);
int forward_command(const Options& options, Reporter& reporter);
int stop_command(const Options& options, Reporter& reporter);
int start_command(const Options& options, Reporter& reporter);
int inventory_command(const Options& options, Reporter& reporter);
int playbook_command(const Options& options, Reporter& reporter);
int version_command(const Options& options, Reporter& reporter);

}  // namespace k8slab
