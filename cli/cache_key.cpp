#include "cli/commands.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "up/cache_use.h"

namespace k8slab {
namespace {

int cache_key_command(const ClusterArguments& arguments, Reporter& reporter) {
  const std::string key = printable_cache_key(select_file_or_default(arguments, reporter), reporter);
  print_result(arguments.json, {{"key", key}}, key);
  return 0;
}

}  // namespace

void add_cache_key_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("cache-key", "Print the key under which the cache keeps this file's cluster", cache_key_command);
  take_file(command, arguments);
  take_locked(command, arguments);
}

}  // namespace k8slab
