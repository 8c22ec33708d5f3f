#include "cli/pulling.h"

#include <CLI/CLI.hpp>

#include "virt/connection.h"

namespace k8slab {

void take_arch(const Command& command, PullArguments& arguments) {
  command.optional("--arch", arguments.arch, "The hypervisor's; this machine's by default")
      ->check(CLI::IsMember({"amd64", "arm64"}, CLI::ignore_case).description(""))
      ->type_name("amd64|arm64");
}

std::string arch_of(const PullArguments& arguments) {
  return arguments.arch.empty() ? local_platform().arch : lower(arguments.arch);
}

}  // namespace k8slab
