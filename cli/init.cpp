#include "cli/embedded.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "core/yaml.h"

namespace k8slab {

int init_command(const Options& options, Reporter& /*reporter*/) {
  const std::string path = options.cluster.empty() ? default_file : options.cluster;
  const std::string name = identify({.path = path, .text = "name: lab", .name = options.name}).name;
  const std::string text = replace_all(std::string(embedded::starter_yaml), "@NAME@", trim(to_yaml(name)));
  if (path == "-") {
    print(trim(text));
    return 0;
  }
  if (std::filesystem::exists(path) && !options.force)
    throw Error(path + " exists", "Name another file, or pass --force to replace it.");
  write_file(path, text);
  make_readable_by_all(path);
  if (options.json) {
    print_json({{"file", path}});
  } else {
    print("wrote " + path + "; edit it if you like, then run `k8slab up" +
          (path == default_file ? "" : " " + shell_quote(path)) + "`");
  }
  return 0;
}

}  // namespace k8slab
