#include "core/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/log.h"

namespace k8slab {
namespace {

/// The innermost step of a thread.
struct CurrentStep {
  CurrentStep(Reporter& its_reporter, const Step& its_step) : reporter(its_reporter), step(its_step) {}
  CurrentStep(const CurrentStep&) = delete;
  CurrentStep& operator=(const CurrentStep&) = delete;
  ~CurrentStep() { innermost = outer; }

  static inline thread_local const CurrentStep* innermost = nullptr;
  Reporter& reporter;
  const Step& step;
  const CurrentStep* outer = std::exchange(innermost, this);
  mutable Strings shown;
};

}  // namespace

void show_wait(const Strings& lines) {
  const CurrentStep* current = CurrentStep::innermost;
  if (current != nullptr && std::exchange(current->shown, lines) != lines)
    current->reporter.waiting(current->step, lines);
}

void run_transfer(Reporter& reporter, const std::string& subject, const std::string& action,
                  const std::function<void(const TransferProgress&)>& work) {
  const Step step{subject, action};
  const CurrentStep current(reporter, step);
  reporter.begin(step);
  try {
    work([&](Bytes done, Bytes total) { reporter.transferred(step, done, total); });
  } catch (Error& error) {
    reporter.end(step, Ending::failed);
    error.message = fmt::format("{}: {}: {}", subject, action, error.message);
    throw;
  } catch (const Cancelled&) {
    reporter.end(step, Ending::cut_short);
    throw;
  } catch (...) {
    reporter.end(step, Ending::failed);
    throw;
  }
  reporter.end(step, Ending::done);
  log_debug(fmt::format("{}: {}: took {}", subject, action, format_duration(since(step.start))));
}

void run_step(Reporter& reporter, const std::string& subject, const std::string& action,
              const std::function<void()>& work) {
  run_transfer(reporter, subject, action, [&](const TransferProgress&) { work(); });
}

void Phases::run(const std::string& name, const std::function<void()>& work) {
  const auto start = Clock::now();
  try {
    work();
  } catch (const std::exception& error) {
    reporter_->phase(name, since(start), error.what());
    throw;
  }
  reporter_->phase(name, since(start), "");
  auto timing = std::ranges::find(timings_, name, &Timing::name);
  if (timing == timings_.end()) timing = timings_.insert(timing, {name, Duration(0)});
  timing->took += since(start);
}

}  // namespace k8slab
