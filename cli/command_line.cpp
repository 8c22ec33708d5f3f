#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "core/error.h"

namespace k8slab {
namespace {

std::string path_of(const CLI::App& app) {
  return app.get_parent() == nullptr ? "" : trim(path_of(*app.get_parent()) + " " + app.get_name());
}

void describe_all(const CLI::App& app, std::vector<CommandHelp>& all) {
  CommandHelp help{path_of(app), app.get_description()};
  for (const auto* option : app.get_options()) {
    const bool takes_value = option->nonpositional() && option->get_expected_min() > 0;
    help.arguments.emplace_back(option->get_name(true, true) + (takes_value ? " " + option->get_type_name() : ""),
                                option->get_description());
    for (const auto& name : option->get_lnames()) help.words.push_back("--" + name);
  }
  for (const auto* command : app.get_subcommands({})) help.words.push_back(command->get_name());
  all.push_back(help);
  for (const auto* command : app.get_subcommands({})) describe_all(*command, all);
}

const CLI::App* deepest_parsed(const CLI::App* app) {
  while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
  return app;
}

UsageError usage_error(const CLI::App* app, const CLI::ParseError& error) {
  const std::string hint = "See `" + trim("k8slab " + path_of(*app)) + " --help`.";
  const Strings unknown = app->remaining();
  Strings names;
  if (!unknown.empty() && unknown.front().starts_with("--")) {
    for (const auto* option : app->get_options()) {
      for (const auto& name : option->get_lnames()) names.push_back("--" + name);
    }
    const std::string flag = split(unknown.front(), '=').front();
    return UsageError("unknown option \"" + flag + "\"; " + suggest(flag, names), hint);
  }
  if (app->get_subcommands({}).empty() || unknown.empty() || unknown.front().starts_with('-'))
    return UsageError(error.what(), hint);
  for (const auto* command : app->get_subcommands({})) names.push_back(command->get_name());
  // What kind, kubectl, Terraform, Vagrant and Docker call them.
  static const StringMap elsewhere{{"create", "up"},    {"apply", "up"},  {"launch", "up"},       {"delete", "down"},
                                   {"destroy", "down"}, {"rm", "down"},   {"remove", "down"},     {"get", "list"},
                                   {"ls", "list"},      {"ps", "list"},   {"describe", "status"}, {"exec", "ssh"},
                                   {"shell", "ssh"},    {"halt", "stop"}, {"diff", "plan"},       {"scp", "cp"}};
  const auto other = elsewhere.find(lower(unknown.front()));
  const bool has_ours = other != elsewhere.end() && std::ranges::count(names, other->second) > 0;
  return UsageError(
      "unknown command \"" + unknown.front() + "\"; " + suggest(has_ours ? other->second : unknown.front(), names),
      hint);
}

/// An unset variable in a script leaves such a word, and the default must not take its place.
void refuse_empty_words(const Strings& words) {
  const char* hint = "If a variable gives it, check that the variable is set.";
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string word = trim(words[index]);
    if (word.empty()) throw UsageError(fmt::format("the argument after {} is empty", words[index - 1]), hint);
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      throw UsageError(fmt::format("the value of {} is empty", word.substr(0, word.size() - 1)), hint);
  }
}

}  // namespace

CLI::Option* Command::required(const std::string& name, std::string& value, const std::string& help) const {
  return optional(name, value, help)->required();
}

CLI::Option* Command::optional(const std::string& name, std::string& value, const std::string& help) const {
  return app->add_option(name, value, help);
}

CLI::Option* Command::optional(const std::string& name, Strings& values, const std::string& help) const {
  return app->add_option(name, values, help);
}

CLI::Option* Command::existing_file(const std::string& name, std::string& value, const std::string& help) const {
  return required(name, value, help)->check(CLI::Validator(CLI::ExistingFile).description(""));
}

CLI::Option* Command::flag(const std::string& names, bool& value, const std::string& help) const {
  return app->add_flag(names, value, help);
}

CLI::Option* Command::option(const std::string& names, const std::string& kind, std::string& value,
                             const std::string& help) const {
  return optional(names, value, help)->type_name(kind);
}

CLI::Option* Command::option(const std::string& names, const std::string& kind, Strings& values,
                             const std::string& help) const {
  return optional(names, values, help)->type_name(kind)->allow_extra_args(false);
}

CLI::Option* Command::duration(const std::string& name, std::optional<Duration>& value, const std::string& help) const {
  const auto set = [&value, name](const std::string& text) {
    value = parse_duration(parse_unsigned(text) ? text + "s" : text);
    if (!value) throw CLI::ValidationError(name, "expected a time such as 90s, 20m or 1h30m");
  };
  return app->add_option_function<std::string>(name, set, help)->type_name("DURATION");
}

CLI::Option* Command::timeout(std::optional<Duration>& value) const {
  return duration("--timeout", value, "The longest wait for any one step, such as 90s, 20m or 1h");
}

void Command::junit() {
  option("--junit", "FILE", junit_file, "Report the phases to this file, for a CI server");
}

CommandLine::CommandLine()
    : app_(std::make_unique<CLI::App>("Kubernetes clusters on KVM, from one YAML file", "k8slab")) {
  app_->set_version_flag("--version", "k8slab " K8SLAB_VERSION);
  app_->require_subcommand(0, 1);
  app_->footer(
      "Start with `k8slab init`, then `k8slab up`. Exit codes: 0 done, 1 failed, 2 wrong usage or a bad cluster "
      "file, 130 interrupted.");
  add_common_options(*app_);
  app_->get_formatter()->column_width(22);
  add_all_commands(*this);
}

CommandLine::~CommandLine() = default;

void CommandLine::add_common_options(CLI::App& app) {
  const auto set_uri = [this](const std::string& uri) {
    if (!common_.uri.empty() && common_.uri != uri) throw CLI::ValidationError("--connect", "it is given two URIs");
    common_.uri = uri;
  };
  app.add_option_function<std::string>(
         "--connect", set_uri, "libvirt URI; else the file's libvirt.uri, LIBVIRT_DEFAULT_URI or qemu:///system")
      ->type_name("URI");
  app.add_flag("--json", common_.json, "Print the result as JSON, and progress as JSON lines");
  app.add_flag("-v,--verbose", common_.verbose, "Also show each request, remote command and wait");
}

void CommandLine::group(const std::string& name, const std::string& description) {
  add_common_options(*app_->add_subcommand(name, description)->require_subcommand(0, 1)->footer("")->group(heading_));
}

Command& CommandLine::add_command(const std::string& path, const std::string& description, const std::string& example) {
  const Strings names = split(path, ' ');
  const bool is_in_a_group = names.size() > 1;
  CLI::App* parent = is_in_a_group ? app_->get_subcommand(names.front()) : app_.get();
  CLI::App* app = parent->add_subcommand(names.back(), description);
  app->group(is_in_a_group ? "Commands" : heading_);
  app->footer(example.empty() ? "" : "Example: k8slab " + path + " " + example);
  add_common_options(*app);
  return commands_.emplace_back(Command{app});
}

const Command* CommandLine::parse(int count, char** words) {
  // CLI11 gives what follows -- to the main command, and splits a word in brackets as a list.
  const int own = static_cast<int>(std::find(words, words + count, std::string_view("--")) - words);
  refuse_empty_words({words, words + own});
  try {
    app_->parse(own, words);
  } catch (const CLI::Success& answered) {
    std::ostringstream text;
    app_->exit(answered, text);
    std::fputs(fitted(text.str(), STDOUT_FILENO).c_str(), stdout);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw usage_error(deepest_parsed(app_.get()), error);
  }
  const CLI::App* chosen = deepest_parsed(app_.get());
  const auto command = std::ranges::find(commands_, chosen, &Command::app);
  if (command == commands_.end()) throw UsageError("name a command", trim(chosen->help()));
  *command->common = common_;
  if (own + 1 < count) {
    if (command->after_dashes == nullptr) throw UsageError("only run, ssh and playbook take arguments after --");
    command->after_dashes->insert(command->after_dashes->end(), words + own + 1, words + count);
  }
  return &*command;
}

std::vector<CommandHelp> CommandLine::describe() const {
  std::vector<CommandHelp> all;
  describe_all(*app_, all);
  return all;
}

}  // namespace k8slab
