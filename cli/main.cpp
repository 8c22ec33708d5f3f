#include <csignal>
#include <cstdio>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reporters.h"
#include "core/log.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

int run(int count, char** words) {
  const auto parsed = parse_arguments(count, words);
  if (!parsed) return 0;
  const auto& [command, options] = *parsed;
  if (options.verbose) log_verbosely();
  cancel_on_signals();
  // A peer that hangs up must be an error, not the end of the process. Unlike SIG_IGN, a handler is not inherited.
  std::signal(SIGPIPE, [](int) {});

  try {
    const int code = command(options, *make_reporter(!options.verbose));
    if (std::fflush(stdout) != 0 && errno != EPIPE) throw Error("cannot write to standard output");
    return code;
  } catch (const Error&) {
    // Ctrl-C also ends the ssh behind a libvirt connection, which is no failure of its own.
    check_cancelled();
    throw;
  }
}

}  // namespace
}  // namespace k8slab

int main(int count, char** words) {
  using k8slab::print_error;
  try {
    return k8slab::run(count, words);
  } catch (const k8slab::Cancelled&) {
    print_error(
        k8slab::Error("interrupted", "Run the command again to carry on, or `k8slab down` to remove what is there."));
    return 130;
  } catch (const k8slab::UsageError& error) {
    print_error(error);
    return 2;
  } catch (const k8slab::Error& error) {
    print_error(error);
  } catch (const std::exception& error) {
    print_error(k8slab::Error(error.what()));
  }
  return 1;
}
