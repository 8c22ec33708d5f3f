#include "cli/reporters.h"

#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "cli/output.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

struct Running {
  const Step* step;
  Bytes done = 0;
  Bytes total = 0;
  /// What was there before this run, which says nothing of its speed.
  std::optional<Bytes> resumed_at;
  Clock::time_point last_shown = Clock::now();
  bool announced = false;
  Strings awaited;

  std::string title() const { return step->subject + ": " + step->action; }

  std::string progress() const {
    const Duration elapsed = since(step->start);
    if (done == 0) return format_duration(elapsed);
    const Bytes rate = (done - std::min(done, *resumed_at)) * 1000 / std::max<Bytes>(elapsed.count(), 1);
    if (total < done || rate == 0) return fmt::format("{}, {}/s", format_size(done), format_size(rate));
    return fmt::format("{}% of {}, {}/s, {} left", done * 100 / total, format_size(total), format_size(rate),
                       format_duration(Duration((total - done) * 1000 / rate)));
  }
};

/// A step that is over within a moment had nothing to do, and is not shown unless it moved data or failed.
class StreamReporter : public Reporter {
 public:
  explicit StreamReporter(bool live) : live_(live) {}

  void begin(const Step& step) override {
    const std::scoped_lock lock(mutex_);
    running_.push_back({&step});
    if (!ticker_.joinable()) ticker_ = std::jthread([this](const std::stop_token& stop) { tick_until(stop); });
  }

  void transferred(const Step& step, Bytes done, Bytes total) override {
    const std::scoped_lock lock(mutex_);
    auto& entry = *std::ranges::find(running_, &step, &Running::step);
    entry.resumed_at = entry.resumed_at.value_or(done);
    entry.done = done;
    entry.total = total;
  }

  void waiting(const Step& step, const Strings& lines) override {
    const std::scoped_lock lock(mutex_);
    auto& entry = *std::ranges::find(running_, &step, &Running::step);
    entry.awaited = lines;
    if (!live_) write_line(entry.title() + ": " + join(lines, "; "));
  }

  void end(const Step& step, Ending ending) override {
    const std::scoped_lock lock(mutex_);
    const auto place = std::ranges::find(running_, &step, &Running::step);
    const Running entry = std::move(*place);
    running_.erase(place);
    // Beside the step that failed, these would hide it.
    if (ending == Ending::cut_short && live_) return redraw("");
    if (ending != Ending::failed && !entry.announced && entry.done == 0) return;
    const bool succeeded = ending == Ending::done;
    const std::string took =
        (entry.done > 0 ? format_size(entry.done) + ", " : "") + format_duration(since(step.start));
    const std::string mark = succeeded ? coloured("✓", Colour::green) : coloured("✗", Colour::red);
    write_line(live_ ? fmt::format("{} {} ({})", mark, entry.title(), took)
                     : fmt::format("{}: {} ({})", entry.title(),
                                   succeeded                  ? "done"
                                   : ending == Ending::failed ? "failed"
                                                              : "stopped",
                                   took));
  }

  void note(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    write_line(message);
  }

  void warn(const std::string& message) override { note(coloured("warning: ", Colour::yellow) + message); }

 private:
  void tick_until(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, 200ms, [&] { return stop.stop_requested(); })) {
      for (auto& entry : running_) {
        if (since(entry.last_shown) < (!entry.announced ? 500ms : entry.done > 0 ? 10s : 60s)) continue;
        if (!live_) write_line(entry.title() + (entry.announced ? ": " + entry.progress() : ""));
        entry.announced = true;
        entry.last_shown = Clock::now();
      }
      if (live_) redraw("");
    }
  }

  void write_line(const std::string& line) {
    if (live_) return redraw(fitted(line, STDERR_FILENO) + "\n");
    std::fputs(fmt::format("{} {}\n", format_local_time(std::time(nullptr), "%T"), line).c_str(), stderr);
  }

  /// A line that wrapped or scrolled away could not be erased, so the live lines are cut to the window.
  void redraw(const std::string& finished) {
    const Window window = window_of(STDERR_FILENO).value_or(Window{24, 80});
    std::string text = (drawn_ > 0 ? fmt::format("\x1b[{}F\x1b[J", drawn_) : "") + finished;
    drawn_ = 0;
    for (const auto& entry : running_) {
      if (!entry.announced || drawn_ + 2 > window.rows) continue;
      const std::size_t filled = entry.total == 0 ? 0 : std::min<Bytes>(10 * entry.done / entry.total, 10);
      const std::string bar =
          entry.total == 0 || window.columns < 100 ? "" : fmt::format("[{:10}] ", std::string(filled, '='));
      const std::string status = " " + bar + entry.progress();
      const std::size_t width = window.columns - 3;
      text += coloured("•", Colour::blue) + " " +
              (entry.title().substr(0, std::max(width - std::min(width, status.size()), width / 3)) + status)
                  .substr(0, width) +
              "\n";
      ++drawn_;
      for (const auto& line : entry.awaited) {
        if (drawn_ + 2 > window.rows) break;
        text += "  " + replace_all(line, "\t", " ").substr(0, width) + "\n";
        ++drawn_;
      }
    }
    std::fputs(text.c_str(), stderr);
  }

  bool live_;
  std::mutex mutex_;
  std::list<Running> running_;
  int drawn_ = 0;
  std::jthread ticker_;
};

}  // namespace

std::unique_ptr<Reporter> make_reporter(bool allow_live_lines) {
  return std::make_unique<StreamReporter>(allow_live_lines && stderr_is_terminal());
}

}  // namespace k8slab
