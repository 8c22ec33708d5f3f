#pragma once

#include <list>
#include <memory>
#include <optional>

#include "core/progress.h"
#include "core/text.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace k8slab {

/// What every command takes. A command that takes more derives its own arguments from these.
struct CommonArguments {
  std::string uri;
  bool json = false;
  bool verbose = false;
};

/// One command. Each argument that it declares is read into a variable, which must live as long as the command.
struct Command {
  CLI::Option* required(const std::string& name, std::string& value, const std::string& help) const;
  CLI::Option* optional(const std::string& name, std::string& value, const std::string& help) const;
  /// All the remaining words.
  CLI::Option* optional(const std::string& name, Strings& values, const std::string& help) const;
  CLI::Option* existing_file(const std::string& name, std::string& value, const std::string& help) const;
  CLI::Option* flag(const std::string& names, bool& value, const std::string& help) const;
  /// `kind` stands for the value in the help, as FILE does.
  CLI::Option* option(const std::string& names, const std::string& kind, std::string& value,
                      const std::string& help) const;
  /// One that may be repeated.
  CLI::Option* option(const std::string& names, const std::string& kind, Strings& values,
                      const std::string& help) const;
  CLI::Option* duration(const std::string& name, std::optional<Duration>& value, const std::string& help) const;
  CLI::Option* timeout(std::optional<Duration>& value) const;
  void junit();

  CLI::App* app = nullptr;
  std::shared_ptr<CommonArguments> common;
  /// Returns the exit code.
  std::function<int(Reporter&)> run;
  /// Gets the words after `--`, if the command takes any.
  Strings* after_dashes = nullptr;
  std::string junit_file;
  std::string hint_when_interrupted = "Run the command again to carry on.";
};

struct CommandHelp {
  /// "snapshot save"; empty for k8slab itself.
  std::string path;
  std::string description;
  /// Each argument and flag, as it is typed, with its description.
  std::vector<std::pair<std::string, std::string>> arguments;
  /// The subcommands and long flags that may follow it.
  Strings words;
};

/// All of k8slab's commands.
class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  /// Those that are added from now on are listed under this in the help.
  void heading(const std::string& text) { heading_ = text; }
  void group(const std::string& name, const std::string& description);

  /// `path` is "up", or "snapshot save" within a group that was added before. Returns the command, and the arguments
  /// that `run` will get.
  template <typename Arguments>
  std::pair<Command&, Arguments&> add(const std::string& path, const std::string& description,
                                      int (*run)(const Arguments&, Reporter&), const std::string& example = {}) {
    const auto arguments = std::make_shared<Arguments>();
    Command& command = add_command(path, description, example);
    command.common = arguments;
    command.run = [run, arguments](Reporter& reporter) { return run(*arguments, reporter); };
    return {command, *arguments};
  }

  /// Null where the command line is already answered, as `--help` is.
  const Command* parse(int count, char** words);
  std::vector<CommandHelp> describe() const;

 private:
  Command& add_command(const std::string& path, const std::string& description, const std::string& example);
  void add_common_options(CLI::App& app);

  std::unique_ptr<CLI::App> app_;
  std::string heading_;
  /// These may also stand before the command's name.
  CommonArguments common_;
  std::list<Command> commands_;
};

}  // namespace k8slab
