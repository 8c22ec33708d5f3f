#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

struct InitArguments : ClusterArguments {
  bool force = false;
};

int init_command(const InitArguments& arguments, Reporter& /*reporter*/) {
  const std::string path = arguments.cluster.empty() ? default_file : arguments.cluster;
  const std::string name = identify({.path = path, .text = "name: lab", .name = given_name(arguments)}).name;
  const std::string text = replace_all(std::string(embedded::starter_yaml), "@NAME@", trim(to_yaml(name)));
  if (path == "-") {
    print(trim(text));
    return 0;
  }
  if (std::filesystem::exists(path) && !arguments.force)
    throw Error(path + " exists", "Name another file, or pass --force to replace it.");
  write_file(path, text);
  make_readable_by_all(path);
  if (arguments.json) {
    print_json({{"file", path}});
  } else {
    print("wrote " + path + "; edit it if you like, then run `k8slab up" +
          (path == default_file ? "" : " " + shell_quote(path)) + "`");
  }
  return 0;
}

}  // namespace

void add_init_command(CommandLine& line) {
  auto [command, arguments] = line.add("init", "Write a commented starter file", init_command, "--name lab");
  command.optional("FILE", arguments.cluster, "Where to write it; cluster.yaml by default, or - to print it");
  command.option("--name", "NAME", arguments.name, "The cluster's name; lab by default");
  command.flag("--force", arguments.force, "Replace a file that exists");
}

}  // namespace k8slab
