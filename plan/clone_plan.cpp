#include "plan/clone_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "plan/changes.h"

namespace k8slab {
namespace {

enum class InAClone { taken, needless, refused_if_a_change };

struct CloneSorter {
  InAClone operator()(const std::convertible_to<CommonStep> auto& /*step*/) const { return InAClone::taken; }
  InAClone operator()(
      const OneOf<step::SaveKeys, step::ForgetWork, step::SetAutostart, step::Prepare, step::SetUpKernels,
                  step::Configure, step::InstallBuilds, step::Join, step::Register, step::ConnectPods,
                  step::ApplyManifest, step::RemoveManifest, step::RunPlaybook, step::Finish> auto& /*step*/) const {
    return InAClone::taken;
  }
  /// It has no payload, its segments have no DHCP, and its snapshot gave it its other volumes.
  InAClone operator()(
      const OneOf<step::UploadPayload, step::UploadBase, step::ReplaceVolume, step::AwaitLeases, step::FillCache> auto&
      /*step*/) const {
    return InAClone::needless;
  }
  InAClone operator()(
      const OneOf<step::DefineNetwork, step::DefineNode, step::NameDisks, step::AdmitNodes, step::DeleteDisk,
                  step::MakeDisks, step::Refit, step::CutPower, step::TakeDevices, step::NoteVoters, step::Tidy,
                  step::SendRelease, step::Upgrade, step::UpgradeImage, step::Reconfigure, step::NoteConfigured,
                  step::Drain, step::ShutDown, step::Undrain, step::LeaveEtcd, step::RemoveNode> auto& /*step*/) const {
    return InAClone::refused_if_a_change;
  }
};

}  // namespace

void keep_what_a_clone_takes(Plan& plan) {
  Strings reasons;
  const auto is_dropped = [&](const PlanStep& step) {
    const InAClone fate = step.visit(CloneSorter());
    if (fate == InAClone::refused_if_a_change) {
      for (const auto& change : changes_of(step, plan)) reasons.push_back(change.str());
    }
    return fate != InAClone::taken;
  };
  for (Steps* stage : {&plan.definitions, &plan.volumes, &plan.rollout}) std::erase_if(*stage, is_dropped);
  if (reasons.empty()) return;
  throw Error("a clone keeps the machines and the networks of its snapshot, so these changes cannot be made:\n  " +
              join(reasons, "\n  "));
}

void expect_filter_to_admit(const Cluster& cluster, const std::vector<Port>& ports_before) {
  const auto& rules = cluster.networks.front().allow;
  if (!rules) return;
  for (const auto& wanted : cluster.ports) {
    const auto admits_it = [&](const AllowRule& rule) {
      const bool is_in_range = rule.last_port == 0 || (rule.first_port <= wanted.port && wanted.port <= rule.last_port);
      return rule.protocol != "udp" && rule.protocol != "icmp" && !rule.from && is_in_range;
    };
    const bool is_managed = wanted.port == api_port || wanted.port == cluster.traits().management_port;
    if (is_managed || std::ranges::count(ports_before, wanted.port, &Port::port) > 0 ||
        std::ranges::any_of(*rules, admits_it))
      continue;
    throw Error(
        fmt::format("a clone keeps the `allow` rules of its snapshot, which drop the new port {}", wanted.port));
  }
}

}  // namespace k8slab
