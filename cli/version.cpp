#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cluster/catalogue.h"

namespace k8slab {
namespace {

int version_command(const CommonArguments& arguments, Reporter& /*reporter*/) {
  const auto& image = catalogue().at("defaultImage").text;
  const auto& kubernetes = catalogue().at("defaultKubernetes").text;
  const auto& talos = catalogue().at("talos").at("default").text;
  if (arguments.json) {
    print_json(
        {{"version", K8SLAB_VERSION}, {"defaults", {{"image", image}, {"kubernetes", kubernetes}, {"talos", talos}}}});
  } else {
    print(fmt::format("k8slab {} (defaults: {}, Kubernetes {}, Talos {})", K8SLAB_VERSION, image, kubernetes, talos));
  }
  return 0;
}

}  // namespace

void add_version_command(CommandLine& line) {
  line.add("version", "Print k8slab's version and its defaults", version_command);
}

}  // namespace k8slab
