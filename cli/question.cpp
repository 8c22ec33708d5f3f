#include "cli/question.h"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "core/digest.h"
#include "core/tasks.h"
#include "state/project.h"

namespace k8slab {
namespace {

void ask(const std::string& warning, const std::string& advice) {
  if (isatty(STDIN_FILENO) == 0) throw Error(warning, "Nothing was changed. " + advice);
  std::cerr << warning << "\nGo ahead? [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  check_cancelled();
  if (lower(trim(answer)) != "y" && lower(trim(answer)) != "yes") throw Error("not confirmed", "Nothing was changed.");
}

/// The project that made the cluster of this name, unless the file is of that project.
std::optional<Project> other_project(const std::string& cluster, const ClusterFile& file) {
  const auto record = ClusterFolder(cluster).readable_record();
  if (!record || !record->project || record->project->includes(Project::of(file.path, sha256(file.text))))
    return std::nullopt;
  return record->project;
}

/// The user's own cluster of this name was on these hypervisors, and so has gone.
bool had_a_namesake(const Target& target) {
  const ClusterFolder folder(target.name);
  const auto is_searched = [&](const Host& host) { return std::ranges::count(target.hosts, host.uri, &Host::uri) > 0; };
  const auto record = folder.readable_record();
  return record ? std::ranges::all_of(record->hosts, is_searched) : !folder.id().empty();
}

void ask_about_doubt(const Selection& selection, const Hypervisors& hypervisors) {
  const std::string& name = selection.target.name;
  if (const auto doubt = doubt_about(selection, hypervisors)) {
    ask(fmt::format("the cluster {} was {}, so it may not be the one that you mean", name, *doubt),
        fmt::format("If it is, pass --name {} or --yes. If it is not, give yours another name.", name));
  }
}

}  // namespace

void take_yes(const Command& command, ChangeArguments& arguments) {
  command.flag("-y,--yes", arguments.yes, "Do not ask before destroying data, or changing another's cluster");
}

bool is_at_a_terminal() {
  return isatty(STDERR_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

Confirm ask_unless_told(const ChangeArguments& arguments) {
  return [yes = arguments.yes](const Strings& losses) {
    if (!yes) ask("this destroys data:\n  " + join(losses, "\n  "), "Pass --yes to go ahead.");
  };
}

std::optional<std::string> doubt_about(const Selection& selection, const Hypervisors& hypervisors) {
  const std::string& name = selection.target.name;
  const auto marks = marks_of(hypervisors, name);
  if (marks.empty()) return std::nullopt;
  const ClusterFolder folder(name);
  const bool is_damaged = folder.id().empty() && std::filesystem::exists(folder.path());
  const bool is_of_this_home = is_damaged || folder.id() == marks.front().id;
  if (!is_of_this_home && had_a_namesake(selection.target))
    return "made from another K8SLAB_HOME, after your own cluster of that name had gone";
  if (selection.is_named) return std::nullopt;
  if (marks.front().is_imported) return "imported, perhaps by somebody else";
  if (!is_of_this_home) return "made from another K8SLAB_HOME (or its keys are lost)";
  const auto project = selection.file ? other_project(name, *selection.file) : std::nullopt;
  return project ? std::optional("made " + project->described()) : std::nullopt;
}

void confirm_selection(const Selection& selection, const ChangeArguments& arguments) {
  if (arguments.yes || selection.is_named) return;
  const Hypervisors hypervisors = connect_to(selection.target.hosts);
  refuse_imported(marks_of(hypervisors, selection.target.name));
  ask_about_doubt(selection, hypervisors);
}

Target select_to_change(const ChangeArguments& arguments, const std::string& node) {
  const Selection selection = selection_of(arguments, node);
  confirm_selection(selection, arguments);
  return selection.target;
}

Target select_to_delete_from(const ChangeArguments& arguments) {
  const Selection selection = selection_of(arguments);
  if (!arguments.yes && !selection.is_named) ask_about_doubt(selection, connect_to(selection.target.hosts));
  return selection.target;
}

void confirm_file(const ClusterFile& file, const ChangeArguments& arguments) {
  // A file is never applied to another home's cluster, so the folder tells whether there can be a question.
  if (!file.name.empty() || !other_project(identify(file).name, file)) return;
  confirm_selection({target_of(file, arguments), false, file}, arguments);
}

}  // namespace k8slab
