#include "up/render.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/selection.h"

namespace k8slab {

int render_command(const Options& options, Reporter& reporter) {
  const Cluster cluster = resolve(select_file(options));
  for (const auto& warning : cluster.warnings) reporter.warn(warning);
  Platform platform = local_platform();
  if (const Accel accel = cluster.hosts.front().accel; accel != Accel::automatic) platform.kvm = accel == Accel::kvm;

  // A cluster that exists is shown with its own keys; any other gets keys that nothing else will use.
  const ClusterFolder folder(cluster.name);
  const auto record = folder.record();
  Secrets secrets =
      record && text_at(record->cluster, "/distro") == cluster.traits().name ? folder.secrets() : Secrets();
  const Path out = options.output;
  if (!std::filesystem::exists(out)) make_private_folder(out);
  Strings written;
  for (const auto& [name, content] : render(cluster, secrets, platform, record ? record->id : "")) {
    write_file(out / name, content);
    written.push_back(out / name);
  }
  if (options.json) {
    print_json({{"files", written}});
  } else {
    print(fmt::format("wrote {} to {}; some hold private keys", counted(written.size(), "file"), out.string()));
  }
  return 0;
}

}  // namespace k8slab
