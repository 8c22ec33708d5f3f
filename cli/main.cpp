#include <csignal>
#include <cstdio>

#include "cli/commands.h"
#include "cli/json_reporter.h"
#include "cli/junit.h"
#include "cli/output.h"
#include "cli/reporters.h"
#include "core/log.h"
#include "core/tasks.h"
#include "state/port_keeper.h"

namespace k8slab {
namespace {

volatile std::sig_atomic_t reader_left = 0;

struct Outcome {
  int code = 0;
  std::optional<Error> error;
};

Error interruption_of(Command command) {
  std::string hint = "Run the command again to carry on.";
  if (command == up_command) hint += " If you no longer want the cluster, run `k8slab down`.";
  return Error("interrupted", hint);
}

Outcome outcome_of(const std::function<int()>& work, Command command = nullptr) {
  try {
    try {
      return {work()};
    } catch (const Error&) {
      // Ctrl-C also ends the ssh behind a libvirt connection, which is no failure of its own.
      check_cancelled();
      throw;
    }
  } catch (const Cancelled&) {
    return {130, interruption_of(command)};
  } catch (const UsageError& error) {
    return {2, error};
  } catch (const Error& error) {
    return {1, error};
  } catch (const std::exception& error) {
    return {1, Error(error.what())};
  }
}

int run(Command command, const Options& options) {
  if (options.verbose) log_verbosely();
  cancel_on_signals();
  // A peer that hangs up must be an error, not the end of the process. Unlike SIG_IGN, a handler is not inherited.
  std::signal(SIGPIPE, [](int) { reader_left = 1; });
  // A parent that ignores it would leave no exit codes to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  JunitReporter reporter(options.json ? make_json_reporter() : make_reporter(!options.verbose));
  const auto work = [&] {
    const int code = command(options, reporter);
    if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && reader_left == 0)
      throw Error("cannot write to standard output");
    return code;
  };
  const Outcome outcome = outcome_of(work, command);
  if (outcome.error) (options.json ? print_json_error : print_error)(*outcome.error);
  if (!options.junit.empty()) reporter.write(options.junit, outcome.error);
  return outcome.code;
}

}  // namespace
}  // namespace k8slab

int main(int count, char** words) {
  const auto outcome = k8slab::outcome_of([&] {
    if (count == 2 && words[0] == k8slab::port_keeper_name) {
      k8slab::run_port_keeper(words[1]);
      return 0;
    }
    const auto parsed = k8slab::parse_arguments(count, words);
    return parsed ? k8slab::run(parsed->first, parsed->second) : 0;
  });
  if (outcome.error) k8slab::print_error(*outcome.error);
  return outcome.code;
}
