#pragma once

#include <array>
#include <thread>

#include "core/process.h"

namespace k8slab {

/// Passes what a command prints on to this process's own streams, and keeps the end of it. A terminal is left to the
/// command itself, which may need one.
class CommandOutput {
 public:
  CommandOutput();
  CommandOutput(const CommandOutput&) = delete;
  CommandOutput& operator=(const CommandOutput&) = delete;
  ~CommandOutput() { finish(); }

  /// For the command.
  int output() const { return streams_[0].for_command; }
  int errors() const { return streams_[1].for_command; }

  /// Once the command has ended. It does not wait for what that has left running. Nothing if all went to a terminal.
  std::optional<std::string> finish();

 private:
  struct Stream {
    int ours;
    int for_command = ours;
    /// The end of the pipe that is read here; -1 if there is none.
    int source = -1;
  };

  void relay(const std::stop_token& stop);
  void pass_on(Stream& stream);

  std::array<Stream, 2> streams_{{{STDOUT_FILENO}, {STDERR_FILENO}}};
  std::vector<int> write_ends_;
  std::optional<std::string> kept_;
  std::jthread relay_;
};

}  // namespace k8slab
