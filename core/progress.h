#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/text.h"
#include "core/units.h"

namespace k8slab {

/// One thing being done to one subject, such as a node or a download.
struct Step {
  std::string subject;
  std::string action;
  Clock::time_point start = Clock::now();
};

enum class Ending { done, failed, cut_short };

/// Shows progress to the user. Any thread may call it.
class Reporter {
 public:
  virtual ~Reporter() = default;
  virtual void begin(const Step& step) = 0;
  /// `total` is 0 where it is not known.
  virtual void transferred(const Step& step, Bytes done, Bytes total) = 0;
  /// What the step is waiting for, a line for each part.
  virtual void waiting(const Step& /*step*/, const Strings& /*lines*/) {}
  virtual void end(const Step& step, Ending ending) = 0;
  virtual void note(const std::string& message) = 0;
  virtual void warn(const std::string& message) = 0;
  /// A phase has ended; `failure` is empty if it succeeded.
  virtual void phase(const std::string& /*name*/, Duration /*took*/, const std::string& /*failure*/) {}
};

class SilentReporter : public Reporter {
 public:
  void begin(const Step& /*step*/) override {}
  void transferred(const Step& /*step*/, Bytes /*done*/, Bytes /*total*/) override {}
  void end(const Step& /*step*/, Ending /*ending*/) override {}
  void note(const std::string& /*message*/) override {}
  void warn(const std::string& /*message*/) override {}
};

using TransferProgress = std::function<void(Bytes done, Bytes total)>;

/// Reports the work as a step, and names the subject and the action in its error.
void run_step(Reporter& reporter, const std::string& subject, const std::string& action,
              const std::function<void()>& work);
void run_transfer(Reporter& reporter, const std::string& subject, const std::string& action,
                  const std::function<void(const TransferProgress&)>& work);

/// Tells the user what this thread's step is waiting for.
void show_wait(const Strings& lines);

/// The consecutive phases of a command, with the time that each took. A phase may be entered again.
class Phases {
 public:
  struct Timing {
    std::string name;
    Duration took;
  };

  explicit Phases(Reporter& reporter) : reporter_(&reporter) {}

  void run(const std::string& name, const std::function<void()>& work);
  const std::vector<Timing>& timings() const { return timings_; }

 private:
  Reporter* reporter_;
  std::vector<Timing> timings_;
};

}  // namespace k8slab
