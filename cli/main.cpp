#include <csignal>
#include <cstdio>

#include "access/port_keeper.h"
#include "cli/command_line.h"
#include "cli/json_reporter.h"
#include "cli/junit.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/reporters.h"
#include "core/log.h"
#include "core/tasks.h"
#include "core/url_login.h"
#include "virt/folder_server.h"

namespace k8slab {
namespace {

volatile std::sig_atomic_t reader_left = 0;

struct Outcome {
  int code = 0;
  std::optional<Error> error;
};

/// An error may quote any of the user's text, and that of other programs.
Error printable(const Error& error) {
  return Error(without_logins(error.message), without_logins(error.hint), without_logins(error.evidence));
}

Outcome outcome_of(const std::function<int()>& work, const std::string& hint_when_interrupted = {}) {
  try {
    try {
      return {work()};
    } catch (const Error&) {
      // Ctrl-C also ends the ssh behind a libvirt connection, which is no failure of its own.
      check_cancelled();
      throw;
    }
  } catch (const Cancelled& interrupted) {
    return {130, printable(Error("interrupted", hint_when_interrupted, interrupted.evidence))};
  } catch (const UsageError& error) {
    return {2, printable(error)};
  } catch (const Error& error) {
    return {1, printable(error)};
  } catch (const std::exception& error) {
    return {1, printable(Error(error.what()))};
  }
}

int run(const Command& command) {
  const CommonArguments& arguments = *command.common;
  if (arguments.verbose) log_verbosely();
  cancel_on_signals();
  // A peer that hangs up must be an error, not the end of the process. Unlike SIG_IGN, a handler is not inherited.
  std::signal(SIGPIPE, [](int) { reader_left = 1; });
  // A parent that ignores it would leave no exit codes to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  JunitReporter reporter(arguments.json ? make_json_reporter() : make_reporter(!arguments.verbose));
  const auto work = [&] {
    const int code = command.run(reporter);
    if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && reader_left == 0)
      throw Error("cannot write to standard output");
    return code;
  };
  const auto attempt = [&](const std::function<int()>& part) {
    Outcome outcome = outcome_of(part, command.hint_when_interrupted);
    if (outcome.error) (arguments.json ? print_json_error : print_error)(*outcome.error);
    return outcome;
  };
  if (command.junit_file.empty()) return attempt(work).code;

  const Outcome checked = attempt([&] {
    expect_output(command.junit_file, Output::junit);
    return 0;
  });
  if (checked.error) return checked.code;
  const Outcome outcome = attempt(work);
  const Outcome reported = attempt([&] {
    reporter.write(command.junit_file, outcome.error);
    return 0;
  });
  return outcome.code != 0 ? outcome.code : reported.code;
}

}  // namespace
}  // namespace k8slab

int main(int count, char** words) {
  const auto outcome = k8slab::outcome_of([&] {
    if (count == 2 && words[0] == k8slab::port_keeper_name) {
      k8slab::run_port_keeper(words[1]);
      return 0;
    }
    if (const std::span all(words, count); k8slab::is_folder_server_call(all)) k8slab::run_folder_server(all);
    k8slab::CommandLine line;
    const k8slab::Command* command = line.parse(count, words);
    return command != nullptr ? k8slab::run(*command) : 0;
  });
  if (outcome.error) k8slab::print_error(*outcome.error);
  return outcome.code;
}
