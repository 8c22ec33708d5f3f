#pragma once

#include <unistd.h>

#include <map>
#include <optional>

#include "core/text.h"

namespace k8slab {

/// A child process, found on PATH. It is stopped if it still runs when this object goes.
class Process {
 public:
  struct Options {
    int input = STDIN_FILENO;
    int output = STDOUT_FILENO;
    int errors = STDERR_FILENO;
    /// Added to this process's environment.
    std::map<std::string, std::string> environment;
  };

  Process(const Strings& command, const Options& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// The exit code as a shell gives it, once the process has ended.
  std::optional<int> poll();
  /// If the wait is cancelled, it ends the process and all that this has started.
  int wait();

 private:
  /// The name of a variable that only this process and its descendants have.
  std::string family_;
  pid_t id_ = 0;
  std::optional<int> exit_code_;
};

/// Starts this program again under another name, in a session of its own, and does not wait for it. It gets only these
/// descriptors, as 3, 4 and so on.
void start_detached(const Strings& words, const std::vector<int>& descriptors);

struct Outcome {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// Runs the command to its end, with `input` on its standard input.
Outcome outcome_of(const Strings& command, std::string_view input = {},
                   const std::map<std::string, std::string>& variables = {});

/// Whether `Process` would find it.
bool can_run(const std::string& program);

}  // namespace k8slab
