#include "cli/commands.h"
#include "cli/output.h"
#include "cluster/embedded.h"

namespace k8slab {

int schema_command(const Options& /*options*/, Reporter& /*reporter*/) {
  print_json(Json::parse(embedded::schema_json));
  return 0;
}

}  // namespace k8slab
