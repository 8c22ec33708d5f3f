#pragma once

#include <gmock/gmock.h>

#include "cluster/cluster_file.h"
#include "core/progress.h"

namespace k8slab {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The cluster that this text describes, as if it were cluster.yaml in `folder`.
Cluster cluster_from(const std::string& text, const Path& folder = "/nonexistent");

/// The message, the log tail and the hint of the error that the work throws; "no error" if it throws none.
std::string error_of(const std::function<void()>& work);

class SilentReporter : public Reporter {
 public:
  void begin(const Step& /*step*/) override {}
  void transferred(const Step& /*step*/, Bytes /*done*/, Bytes /*total*/) override {}
  void end(const Step& /*step*/, Ending /*ending*/) override {}
  void note(const std::string& /*message*/) override {}
  void warn(const std::string& /*message*/) override {}
};

}  // namespace k8slab
