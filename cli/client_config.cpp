#include <fmt/format.h>

#include "access/user_configs.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/selection.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"

namespace k8slab {
namespace {

struct ConfigArguments : ClusterArguments {
  std::string output;
  bool merge = false;
  std::string server;
};

void take_config(const Command& command, ConfigArguments& arguments, const std::string& users_file) {
  take_cluster(command, arguments);
  command.option("-o,--output", "FILE", arguments.output, "Write it to this file, with mode 0600");
  command.flag("--merge", arguments.merge, "Merge it into " + users_file + " and switch to it; `down` undoes this");
}

void expect_config_output(const Path& file, const ClusterFolder& folder, ClientConfig kind) {
  const std::string what = fmt::format("one that --output wrote; --merge adds to the file that ${} names",
                                       kind == ClientConfig::kube ? "KUBECONFIG" : "TALOSCONFIG");
  expect_output(file, what, [&](const Path& it) { return is_written_client_config(folder, kind, it); });
}

void warn_if_open_to_all(const Path& file, Reporter& reporter) {
  namespace fs = std::filesystem;
  if (fs::is_regular_file(file) && (fs::status(file).permissions() & fs::perms::others_read) != fs::perms::none)
    reporter.warn(file.string() +
                  " holds the cluster's key, and its mode lets other users read it; `chmod 600` mends that");
}

int export_config(const ConfigArguments& arguments, ClientConfig kind, Reporter& reporter) {
  const Target target = select_cluster(arguments);
  const ClusterFolder folder(target.name);
  std::string config = read_client_config(folder, kind);
  // The folder may be that of a namesake on another hypervisor.
  if (const auto record = folder.readable_record();
      record && !arguments.uri.empty() && std::ranges::count(record->hosts, arguments.uri, &Host::uri) == 0)
    ExistingCluster(target).expect_keys();
  if (!arguments.server.empty()) {
    if (!arguments.server.starts_with("https://"))
      throw UsageError("--server: expected a URL such as https://127.0.0.1:6443");
    config = with_server(config, arguments.server);
  }

  Strings files;
  const std::string context = context_name(folder.cluster());
  const bool has_own_file =
      !arguments.output.empty() && !(arguments.merge && is_same_file(arguments.output, users_client_config(kind)));
  if (has_own_file) expect_config_output(arguments.output, folder, kind);
  if (arguments.merge) files.push_back(merge_client_config(folder, kind, config));
  if (has_own_file) write_client_config(*files.insert(files.begin(), arguments.output), config);
  for (const auto& file : files) warn_if_open_to_all(file, reporter);
  if (arguments.json) {
    print_json(files.empty() ? to_tree(parse_yaml(config, context)) : Json{{"context", context}, {"files", files}});
  } else {
    print(files.empty() ? trim(config)
                        : fmt::format("{} is now the current context in {}", context, join(files, " and ")));
  }
  return 0;
}

int kubeconfig_command(const ConfigArguments& arguments, Reporter& reporter) {
  return export_config(arguments, ClientConfig::kube, reporter);
}

int talosconfig_command(const ConfigArguments& arguments, Reporter& reporter) {
  return export_config(arguments, ClientConfig::talos, reporter);
}

}  // namespace

void add_kubeconfig_command(CommandLine& line) {
  auto [command, arguments] = line.add("kubeconfig", "Print the cluster's kubeconfig, write it, or merge it into yours",
                                       kubeconfig_command, "lab --merge");
  take_config(command, arguments, "$KUBECONFIG or ~/.kube/config");
  command.option("--server", "URL", arguments.server, "Reach the API at this URL instead, as after `forward`");
}

void add_talosconfig_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("talosconfig", "Print the cluster's talosconfig, write it, or merge it into yours", talosconfig_command,
               "lab --merge");
  take_config(command, arguments, "$TALOSCONFIG or ~/.talos/config");
}

}  // namespace k8slab
