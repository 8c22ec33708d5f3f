#include "kube/readiness.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

Pending unready_workload(const char* kind, const Json& spec, const Json& status) {
  return unready({{"kind", kind}, {"spec", spec}, {"status", status}});
}

TEST(Readiness, OldPodDoesNotStandInForItsBrokenReplacement) {
  const Json one{{"replicas", 1}};
  EXPECT_TRUE(unready_workload("Deployment", one, {{"replicas", 2}, {"updatedReplicas", 1}, {"availableReplicas", 1}}));
  EXPECT_FALSE(
      unready_workload("Deployment", one, {{"replicas", 1}, {"updatedReplicas", 1}, {"availableReplicas", 1}}));
}

TEST(Readiness, WhatIsHeldBackOnPurposeIsNotAwaited) {
  const Json status{{"replicas", 3}, {"updatedReplicas", 1}, {"availableReplicas", 3}};
  const auto with_strategy = [&](const Json& strategy) {
    return unready_workload("StatefulSet", {{"replicas", 3}, {"updateStrategy", strategy}}, status);
  };
  EXPECT_FALSE(with_strategy({{"type", "OnDelete"}}));
  EXPECT_FALSE(with_strategy({{"rollingUpdate", {{"partition", 2}}}}));
  EXPECT_TRUE(with_strategy({{"rollingUpdate", {{"partition", 1}}}}));
  EXPECT_FALSE(unready_workload("Job", {{"suspend", true}}, {}));
  EXPECT_TRUE(unready_workload("Job", {{"suspend", false}}, {}));
}

}  // namespace
}  // namespace k8slab
