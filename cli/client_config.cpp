#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"
#include "state/user_configs.h"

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

int export_config(const ConfigArguments& arguments, ClientConfig kind) {
  const ClusterFolder folder(select_cluster(arguments).name);
  std::string config = read_client_config(folder, kind);
  if (!arguments.server.empty()) {
    if (!arguments.server.starts_with("https://"))
      throw UsageError("--server: expected a URL such as https://127.0.0.1:6443");
    config = with_server(config, arguments.server);
  }

  Strings files;
  const std::string context = context_name(folder.cluster());
  if (!arguments.output.empty()) write_file(files.emplace_back(arguments.output), config);
  if (arguments.merge) files.push_back(merge_client_config(folder, kind, config));
  if (arguments.json) {
    print_json(files.empty() ? to_tree(parse_yaml(config, context)) : Json{{"context", context}, {"files", files}});
  } else {
    print(files.empty() ? trim(config)
                        : fmt::format("{} is now the current context in {}", context, join(files, " and ")));
  }
  return 0;
}

int kubeconfig_command(const ConfigArguments& arguments, Reporter& /*reporter*/) {
  return export_config(arguments, ClientConfig::kube);
}

int talosconfig_command(const ConfigArguments& arguments, Reporter& /*reporter*/) {
  return export_config(arguments, ClientConfig::talos);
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
