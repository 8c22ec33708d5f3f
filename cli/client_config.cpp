#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"
#include "state/user_configs.h"

namespace k8slab {
namespace {

int export_config(const Options& options, ClientConfig kind) {
  const ClusterFolder folder(select_cluster(options).name);
  std::string config = read_client_config(folder, kind);
  if (!options.server.empty()) {
    if (!options.server.starts_with("https://"))
      throw UsageError("--server: expected a URL such as https://127.0.0.1:6443");
    config = with_server(config, options.server);
  }

  Strings files;
  const std::string context = context_name(folder.cluster());
  if (!options.output.empty()) write_file(files.emplace_back(options.output), config);
  if (options.merge) files.push_back(merge_client_config(folder, kind, config));
  if (options.json) {
    print_json(files.empty() ? to_tree(parse_yaml(config, context)) : Json{{"context", context}, {"files", files}});
  } else {
    print(files.empty() ? trim(config)
                        : fmt::format("{} is now the current context in {}", context, join(files, " and ")));
  }
  return 0;
}

}  // namespace

int kubeconfig_command(const Options& options, Reporter& /*reporter*/) {
  return export_config(options, ClientConfig::kube);
}

int talosconfig_command(const Options& options, Reporter& /*reporter*/) {
  return export_config(options, ClientConfig::talos);
}

}  // namespace k8slab
