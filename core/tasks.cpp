#include "core/tasks.h"

#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "core/log.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// Tasks that fail together. Groups nest, and cancelling one cancels those inside it.
struct Group {
  const Group* outer = nullptr;
  bool ignores_signals = false;
  std::function<void()> guard;
  std::atomic<bool> failed = false;
};

std::atomic<bool> signalled = false;
std::atomic<bool> has_had_ctrl_c = false;
thread_local const Group* current_group = nullptr;
std::mutex interruption_mutex;
std::optional<Error> interruption;

bool ignores_signals() {
  return current_group != nullptr && current_group->ignores_signals;
}

void run_in(const Group& group, const std::function<void()>& work) {
  const auto restore = [](const Group** outer) { current_group = *outer; };
  const Group* outer = std::exchange(current_group, &group);
  const std::unique_ptr<const Group*, decltype(restore)> restorer(&outer, restore);
  work();
}

}  // namespace

void cancel_on_signals() {
  struct sigaction action{};
  action.sa_sigaction = [](int number, siginfo_t* origin, void* /*context*/) {
    signalled = true;
    // make, timeout and sudo each pass on a signal that has arrived here already, so only a key press counts.
    const bool is_ctrl_c = number == SIGINT && origin->si_code == SI_KERNEL;
    if (!is_ctrl_c || !has_had_ctrl_c.exchange(true)) return;
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  };
  action.sa_flags = SA_SIGINFO;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // Under nohup a hang-up must stay ignored.
  struct sigaction before{};
  if (sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool is_interrupted() {
  return signalled;
}

void check_cancelled() {
  if (!ignores_signals()) {
    if (signalled) throw Cancelled();
    const std::scoped_lock lock(interruption_mutex);
    if (interruption) throw Error(*interruption);
  }
  for (const Group* group = current_group; group != nullptr; group = group->outer) {
    if (group->failed) throw Cancelled();
    if (group->guard) run_to_the_end(group->guard);
  }
}

void run_to_the_end(const std::function<void()>& work) {
  run_in({.ignores_signals = true}, work);
}

void run_guarded(const std::function<void()>& guard, const std::function<void()>& work) {
  run_in({current_group, ignores_signals(), guard}, work);
}

void run_with_evidence(const std::function<void()>& work, const std::function<std::string()>& gather) {
  try {
    try {
      work();
    } catch (Error& error) {
      // Ctrl-C also ends the programs that the work has started.
      if (signalled && !ignores_signals()) throw Cancelled();
      if (error.evidence.empty()) error.evidence = gather();
      throw;
    }
  } catch (Cancelled& interrupted) {
    if (signalled && interrupted.evidence.empty()) run_to_the_end([&] { interrupted.evidence = gather(); });
    throw;
  }
}

void interrupt_all(std::optional<Error> reason) {
  const std::scoped_lock lock(interruption_mutex);
  interruption = std::move(reason);
}

void sleep_for(Duration duration) {
  for (const auto end = Clock::now() + duration; Clock::now() < end;) {
    check_cancelled();
    std::this_thread::sleep_until(std::min(end, Clock::now() + 50ms));
  }
}

void run_parallel(const std::vector<Task>& tasks, std::size_t at_once) {
  Group group{.outer = current_group, .ignores_signals = ignores_signals()};
  std::exception_ptr first_failure;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    current_group = &group;
    try {
      for (std::size_t index = next++; index < tasks.size(); index = next++) {
        check_cancelled();
        tasks[index]();
      }
    } catch (...) {
      if (!group.failed.exchange(true)) first_failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> workers;
    while (workers.size() < std::min(at_once, tasks.size())) workers.emplace_back(work);
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

void wait_until(const std::string& what, Duration timeout, const std::function<Pending()>& probe) {
  const auto start = Clock::now();
  Pending previous;
  for (Duration pause = 20ms;; pause = std::min<Duration>(pause * 2, 500ms)) {
    check_cancelled();
    Pending pending;
    try {
      pending = probe();
    } catch (const ConnectionError& error) {
      pending = error.message;
    }
    if (!pending) return;
    if (pending != previous) log_debug(fmt::format("waiting for {}: {}", what, *pending));
    if (since(start) >= timeout) {
      throw Error(fmt::format("gave up waiting for {} after {}: {}", what, format_duration(timeout), *pending));
    }
    previous = pending;
    sleep_for(pause);
  }
}

}  // namespace k8slab
