#include "cli/commands.h"
#include "cli/output.h"

namespace k8slab {
namespace {

std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

int manual_command(const CommonArguments& /*arguments*/, Reporter& /*reporter*/) {
  const auto commands = CommandLine().describe();
  const CommandHelp& program = commands.front();
  print(".TH K8SLAB 1 \"\" \"k8slab " K8SLAB_VERSION "\"\n.SH NAME\nk8slab \\- " + program.description);
  print(".SH SYNOPSIS\n.B k8slab\nCOMMAND [ARGUMENTS]\n.SH OPTIONS OF EVERY COMMAND");
  for (const auto& command : commands) {
    const bool is_program = &command == &program;
    if (!is_program) print(".SS " + command.path + "\n" + roff(command.description) + ".");
    for (const auto& argument : command.arguments) {
      if (is_program || std::ranges::count(program.arguments, argument) == 0)
        print(".TP\n.B " + roff(argument.first) + "\n" + roff(argument.second));
    }
    if (is_program) print(".SH COMMANDS");
  }
  print(".SH EXIT STATUS\n0 done, 1 failed, 2 wrong usage or a bad cluster file, 130 interrupted.");
  print(".SH SEE ALSO\nThe cluster file, networking and troubleshooting have their pages in share/doc/k8slab.");
  return 0;
}

}  // namespace

void add_manual_command(CommandLine& line) {
  line.add("manual", "Print the manual page", manual_command, "| man -l -");
}

}  // namespace k8slab
