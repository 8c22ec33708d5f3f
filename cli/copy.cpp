#include "access/copy.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/selection.h"

namespace k8slab {
namespace {

struct CopyArguments : ChangeArguments {
  std::string source;
  std::string destination;
};

int copy_command(const CopyArguments& arguments, Reporter& reporter) {
  const Place source = Place::parse(arguments.source);
  const Place destination = Place::parse(arguments.destination);
  if (source.node.empty() && destination.node.empty())
    throw UsageError("neither path is on a node", "Write one as NODE:PATH, such as worker-0:/srv.");
  const ExistingCluster cluster(destination.node.empty() ? select_cluster(arguments, source.node)
                                                         : select_to_change(arguments, destination.node));
  run_step(reporter, arguments.source, "copy to " + arguments.destination,
           [&] { copy_between(cluster, source, destination); });
  if (arguments.json) print_json({{"source", arguments.source}, {"destination", arguments.destination}});
  return 0;
}

}  // namespace

void add_copy_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("cp", "Copy a file or a folder to a node, or from one", copy_command, "./fixtures worker-0:/srv");
  command.required("SOURCE", arguments.source, "PATH here, or NODE:PATH");
  command.required("DESTINATION", arguments.destination, "The same; a folder that exists gets the copy inside it");
  take_cluster_option(command, arguments);
  take_yes(command, arguments);
}

}  // namespace k8slab
