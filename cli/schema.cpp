#include "cli/commands.h"
#include "cli/output.h"
#include "cluster/embedded.h"

namespace k8slab {
namespace {

int schema_command(const CommonArguments& /*arguments*/, Reporter& /*reporter*/) {
  print_json(Json::parse(embedded::schema_json));
  return 0;
}

}  // namespace

void add_schema_command(CommandLine& line) {
  line.add("schema", "Print the JSON Schema of the cluster file, for editors", schema_command, "> k8slab.schema.json");
}

}  // namespace k8slab
