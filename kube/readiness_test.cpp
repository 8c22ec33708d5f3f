#include "kube/readiness.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

Pending unready_workload(const char* kind, const Json& spec, const Json& status) {
  return unready({{"apiVersion", kind == std::string("Job") ? "batch/v1" : "apps/v1"},
                  {"kind", kind},
                  {"spec", spec},
                  {"status", status}});
}

TEST(Readiness, OldPodDoesNotStandInForItsBrokenReplacement) {
  const Json one{{"replicas", 1}};
  EXPECT_TRUE(unready_workload("Deployment", one, {{"replicas", 2}, {"updatedReplicas", 1}, {"availableReplicas", 1}}));
  EXPECT_FALSE(
      unready_workload("Deployment", one, {{"replicas", 1}, {"updatedReplicas", 1}, {"availableReplicas", 1}}));
}

Json pod(const std::string& name, const Json& state, bool is_ready = true) {
  Json it =
      Json::parse(R"({"metadata": {"namespace": "a", "labels": {"app": "dns"}}, "spec": {"restartPolicy": "Always"},
                            "status": {"phase": "Running", "podIPs": [{"ip": "10.0.0.2"}]}})");
  it["metadata"]["name"] = name;
  it["status"]["containerStatuses"] = Json::array({{{"name", "main"}, {"state", state}}});
  it["status"]["conditions"] = Json::array({{{"type", "Ready"}, {"status", is_ready ? "True" : "False"}}});
  return it;
}

const Json running_state = Json::parse(R"({"running": {}})");

TEST(Readiness, ContainerThatOnlyTheApiCallsRunningIsFromAnEarlierBoot) {
  const Json runtime =
      Json::parse(R"([{"metadata": {"name": "one", "namespace": "a"}, "spec": {"containers": [{"name": "main"}]}}])");
  EXPECT_FALSE(stale_status(pod("one", running_state), runtime));
  EXPECT_TRUE(stale_status(pod("two", running_state), runtime));
  EXPECT_TRUE(stale_status(pod("one", running_state), Json()));
  EXPECT_FALSE(stale_status(pod("two", Json::parse(R"({"terminated": {}})")), runtime));
}

TEST(Readiness, PodThatARebootEndedComesBackAndOneThatKeepsFailingDoesNot) {
  EXPECT_TRUE(is_coming_back(pod("a", Json::parse(R"({"terminated": {"reason": "Unknown"}})"))));
  EXPECT_FALSE(is_coming_back(pod("a", Json::parse(R"({"waiting": {"reason": "CrashLoopBackOff"}})"))));
  EXPECT_FALSE(is_coming_back(pod("a", running_state)));
}

TEST(Readiness, WorkloadAndServiceAreJudgedByTheirPodsAndNotByTheirOwnStatus) {
  const Json workload = Json::parse(R"({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "a"},
      "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "dns"}}}, "status": {"availableReplicas": 1}})");
  const Json ready = Json::array({pod("a", running_state)});
  const Json unready = Json::array({pod("a", running_state, false)});
  EXPECT_FALSE(too_few_ready(workload, ready));
  EXPECT_EQ(too_few_ready(workload, unready), "0 of 1 pods are available");

  const auto slices = [](const std::string& address, bool is_ready) {
    return Json::array({{{"endpoints", Json::array({{{"addresses", Strings{address}},
                                                     {"targetRef", {{"kind", "Pod"}}},
                                                     {"conditions", {{"ready", is_ready}}}}})}}});
  };
  EXPECT_FALSE(stale_endpoints(slices("10.0.0.2", true), ready));
  EXPECT_TRUE(stale_endpoints(slices("10.0.0.9", true), ready));
  EXPECT_TRUE(stale_endpoints(slices("10.0.0.2", false), ready));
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
  EXPECT_FALSE(unready_workload("Deployment", {{"replicas", 1}, {"paused", true}}, {}));
  EXPECT_FALSE(unready_workload("StatefulSet", {{"replicas", 1}, {"updateStrategy", {{"type", "OnDelete"}}}}, {}));
}

TEST(Readiness, UnknownKindIsJudgedByTheConventionsWhateverItIsCalled) {
  const auto with_status = [](const std::string& status) {
    return unready(Json::parse(R"({"apiVersion": "shop.test/v1", "kind": "Job", "metadata": {"generation": 2},
                                   "status": )" +
                               status + "}"));
  };
  EXPECT_FALSE(with_status("{}"));
  EXPECT_FALSE(with_status(R"({"observedGeneration": 2, "conditions": [{"type": "Failed", "status": "True"}]})"));
  EXPECT_TRUE(with_status(R"({"observedGeneration": 1})"));
  EXPECT_EQ(with_status(R"({"conditions": [{"type": "Ready", "status": "False", "message": "cold"}]})"),
            "not Ready: cold");
  EXPECT_TRUE(with_status(R"({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]})"));
  EXPECT_FALSE(with_status(R"({"conditions": [{"type": "Ready", "status": "True"}]})"));
}

}  // namespace
}  // namespace k8slab
