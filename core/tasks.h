#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/units.h"

namespace k8slab {

/// Makes SIGINT, SIGTERM and SIGHUP cancel all work. A second Ctrl-C ends the process at once.
void cancel_on_signals();

/// Whether one of those signals has come.
bool is_interrupted();

/// Throws `Cancelled` after a signal, or when a task running beside this one has failed.
void check_cancelled();

/// Runs work that puts things right, and so must not be cut short by the signal or the failure that calls for it.
void run_to_the_end(const std::function<void()>& work);
/// Runs the work, and calls `guard` wherever the work could be cancelled. The guard throws to end it.
void run_guarded(const std::function<void()>& guard, const std::function<void()>& work);

/// If the work fails without evidence, or is interrupted, `gather` gives that.
void run_with_evidence(const std::function<void()>& work, const std::function<std::string()>& gather);

/// Makes all work throw this error wherever it could be cancelled, until it is called with none.
void interrupt_all(std::optional<Error> reason);

void sleep_for(Duration duration);

using Task = std::function<void()>;

/// Runs the tasks side by side. The first failure cancels the others and is rethrown.
void run_parallel(const std::vector<Task>& tasks, std::size_t at_once = 64);

template <typename Range, typename Function>
void for_each_parallel(Range&& items, const Function& function, std::size_t at_once = 64) {
  std::vector<Task> tasks;
  for (auto& item : items) tasks.emplace_back([&function, pointer = &item] { function(*pointer); });
  run_parallel(tasks, at_once);
}

/// What a wait is still waiting for; nothing once the condition holds.
using Pending = std::optional<std::string>;

/// Polls until the condition holds. A `ConnectionError` counts as not yet. A timeout tells what was last seen.
void wait_until(const std::string& what, Duration timeout, const std::function<Pending()>& probe);

}  // namespace k8slab
