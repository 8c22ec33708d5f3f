#pragma once

#include <memory>

#include "core/error.h"
#include "core/files.h"
#include "core/progress.h"

namespace k8slab {

/// Passes everything on to another reporter without the logins in its URLs, and keeps the phases for a JUnit report.
class JunitReporter : public Reporter {
 public:
  explicit JunitReporter(std::unique_ptr<Reporter> shown) : shown_(std::move(shown)) {}

  void begin(const Step& step) override { shown_->begin(step); }
  void transferred(const Step& step, Bytes done, Bytes total) override { shown_->transferred(step, done, total); }
  void end(const Step& step, Ending ending) override { shown_->end(step, ending); }
  void waiting(const Step& step, const Strings& lines) override;
  void note(const std::string& message) override;
  void warn(const std::string& message) override;
  void phase(const std::string& name, Duration took, const std::string& failure) override;

  /// `error` is what ended the command, if anything did.
  void write(const Path& file, const std::optional<Error>& error) const;

 private:
  struct Case {
    std::string name;
    Duration took;
    std::string failure;
  };

  std::unique_ptr<Reporter> shown_;
  std::vector<Case> cases_;
};

}  // namespace k8slab
