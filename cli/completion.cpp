#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/output.h"
#include "state/cluster_folder.h"

namespace k8slab {
namespace {

struct CompletionArguments : CommonArguments {
  std::string shell;
  /// The scripts call back with the words typed so far.
  Strings typed;
};

/// The last of the words is the one being typed.
Strings candidates(const Strings& words) {
  const auto commands = CommandLine().describe();
  const CommandHelp* command = &commands.front();
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    const auto next = std::ranges::find(commands, trim(command->path + " " + words[index]), &CommandHelp::path);
    if (next != commands.end()) command = &*next;
  }
  Strings found = command->words;
  for (const auto& [argument, description] : command->arguments) {
    if (argument == "CLUSTER") std::ranges::copy(ClusterFolder::list(), std::back_inserter(found));
  }
  const std::string& typed = words.back();
  std::erase_if(found, [&](const std::string& word) {
    return !word.starts_with(typed) || (typed.empty() && word.starts_with('-'));
  });
  return found;
}

int completion_command(const CompletionArguments& arguments, Reporter& /*reporter*/) {
  if (!arguments.typed.empty()) {
    for (const auto& word : candidates(arguments.typed)) print(word);
    return 0;
  }
  const std::string shell = lower(arguments.shell);
  print(trim(shell == "bash" ? embedded::k8slab_bash : shell == "zsh" ? embedded::k8slab_zsh : embedded::k8slab_fish));
  return 0;
}

}  // namespace

void add_completion_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("completion", "Print the script that completes commands in a shell", completion_command, "bash");
  command.required("SHELL", arguments.shell, "bash, zsh or fish")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}, CLI::ignore_case).description(""));
  command.after_dashes = &arguments.typed;
}

}  // namespace k8slab
