#include "core/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/digest.h"
#include "core/error.h"
#include "core/files.h"
#include "core/process_family.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

std::vector<char*> null_terminated(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings environment_with(const std::map<std::string, std::string>& added) {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(split(*entry, '=').front())) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

Process::Process(const Strings& command, const Options& options) : family_("K8SLAB_PROCESS_" + random_digits(12)) {
  Strings words = command;
  Strings variables = environment_with(options.environment);
  variables.push_back(family_ + "=1");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, options.input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, options.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, options.errors, STDERR_FILENO);
  const int error = posix_spawnp(&id_, words.front().c_str(), &actions, nullptr, null_terminated(words).data(),
                                 null_terminated(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error(fmt::format("cannot run {}: {}", words.front(), std::strerror(error)),
                "Install it, or put it on PATH.");
  }
}

Process::~Process() {
  if (poll()) return;
  kill(id_, SIGTERM);
  for (const auto start = Clock::now(); !poll(); std::this_thread::sleep_for(Duration(2))) {
    if (since(start) > std::chrono::seconds(5)) kill(id_, SIGKILL);
  }
}

std::optional<int> Process::poll() {
  if (int status = 0; !exit_code_ && waitpid(id_, &status, WNOHANG) == id_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_code_;
}

int Process::wait() {
  try {
    while (!poll()) sleep_for(Duration(10));
    // The signal may have ended the process, and not its children.
    check_cancelled();
  } catch (...) {
    ProcessFamily(exit_code_ ? 0 : id_, family_).end();
    throw;
  }
  return *exit_code_;
}

void start_detached(const Strings& words, const std::vector<int>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const int count = static_cast<int>(descriptors.size());
  // By way of higher numbers, so that none is overwritten before it is copied.
  const int spare = std::max(std::ranges::max(descriptors), count + 2) + 1;
  for (int index = 0; index < count; ++index)
    posix_spawn_file_actions_adddup2(&actions, descriptors[index], spare + index);
  for (int index = 0; index < count; ++index) posix_spawn_file_actions_adddup2(&actions, spare + index, 3 + index);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3 + count);
  for (const int standard : {0, 1, 2}) posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addchdir_np(&actions, "/");
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  Strings copy = words;
  const int error =
      posix_spawn(nullptr, "/proc/self/exe", &actions, &attributes, null_terminated(copy).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error(fmt::format("cannot start {}: {}", words.front(), std::strerror(error)));
}

Outcome outcome_of(const Strings& command, std::string_view input,
                   const std::map<std::string, std::string>& variables) {
  const NamelessFile given(input);
  const NamelessFile output;
  const NamelessFile errors;
  const int code = Process(command, {given.descriptor(), output.descriptor(), errors.descriptor(), variables}).wait();
  return {code, read_file(output.path()), read_file(errors.path())};
}

bool can_run(const std::string& program) {
  const auto is_program = [](const Path& file) {
    return access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file);
  };
  if (contains(program, "/")) return is_program(program);
  return std::ranges::any_of(split(environment("PATH").value_or(""), ':'),
                             [&](const std::string& folder) { return is_program(Path(folder) / program); });
}

}  // namespace k8slab
