#include "cli/json_reporter.h"

#include <map>
#include <mutex>

#include "cli/output.h"
#include "core/log.h"

namespace k8slab {
namespace {

void emit(const std::string& event, const Json& fields) {
  Json line{{"time", format_time(std::time(nullptr))}, {"event", event}};
  line.update(fields);
  std::fputs((line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n").c_str(), stderr);
}

class JsonReporter : public Reporter {
 public:
  void begin(const Step& step) override { emit("begin", {{"subject", step.subject}, {"action", step.action}}); }

  void transferred(const Step& step, Bytes done, Bytes total) override {
    const std::scoped_lock lock(mutex_);
    auto& last = last_told_.try_emplace(&step, step.start).first->second;
    if (since(last) < std::chrono::seconds(2)) return;
    last = Clock::now();
    emit("progress", {{"subject", step.subject}, {"action", step.action}, {"bytes", done}, {"totalBytes", total}});
  }

  void waiting(const Step& step, const Strings& lines) override {
    emit("waiting", {{"subject", step.subject}, {"action", step.action}, {"message", join(lines, "\n")}});
  }

  void end(const Step& step, Ending ending) override {
    const std::scoped_lock lock(mutex_);
    last_told_.erase(&step);
    emit("end", {{"subject", step.subject},
                 {"action", step.action},
                 {"ok", ending == Ending::done},
                 {"seconds", seconds(since(step.start))}});
  }

  void phase(const std::string& name, Duration took, const std::string& failure) override {
    emit("phase", {{"name", name}, {"ok", failure.empty()}, {"seconds", seconds(took)}});
  }

  void note(const std::string& message) override { emit("note", {{"message", message}}); }
  void warn(const std::string& message) override { emit("warning", {{"message", message}}); }

 private:
  std::mutex mutex_;
  std::map<const Step*, Clock::time_point> last_told_;
};

}  // namespace

std::unique_ptr<Reporter> make_json_reporter() {
  return std::make_unique<JsonReporter>();
}

void print_json_error(const Error& error) {
  log_debug("failed: " + error.message);
  emit("error", {{"message", error.message}, {"evidence", error.evidence}, {"hint", error.hint}});
}

}  // namespace k8slab
