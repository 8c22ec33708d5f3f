#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/output.h"
#include "state/cluster_folder.h"

namespace k8slab {
namespace {

/// The last of the words is the one being typed.
Strings candidates(const Strings& words) {
  const auto commands = describe_commands();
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

}  // namespace

int completion_command(const Options& options, Reporter& /*reporter*/) {
  // The scripts call back with the words typed so far.
  if (!options.rest.empty()) {
    for (const auto& word : candidates(options.rest)) print(word);
    return 0;
  }
  const std::string shell = lower(options.shell);
  print(trim(shell == "bash" ? embedded::k8slab_bash : shell == "zsh" ? embedded::k8slab_zsh : embedded::k8slab_fish));
  return 0;
}

}  // namespace k8slab
