#include "bootstrap/tuning.h"

#include <fmt/format.h>

namespace k8slab {
namespace {

StringMap election_arguments(const Cluster& cluster, const Tuning& tuning) {
  // With one control plane, an election only delays the start, and a busy node could lose it.
  if (!cluster.kubernetes.vip) return {{"leader-elect", "false"}};
  if (tuning.lease_factor == 1) return {};
  const auto longer = [&](int seconds) { return fmt::format("{}s", seconds * tuning.lease_factor); };
  return {{"leader-elect-lease-duration", longer(18)},
          {"leader-elect-renew-deadline", longer(15)},
          {"leader-elect-retry-period", longer(2)}};
}

StringMap etcd_arguments(const Cluster& cluster, const Tuning& tuning) {
  StringMap values;
  if (cluster.kubernetes.vip && tuning.lease_factor != 1) {
    values = {{"heartbeat-interval", std::to_string(100 * tuning.lease_factor)},
              {"election-timeout", std::to_string(1000 * tuning.lease_factor)}};
  } else if (tuning.has_quiet_etcd) {
    values = {{"heartbeat-interval", "500"}, {"election-timeout", "2500"}};
  }
  if (tuning.has_quiet_etcd) values["backend-batch-interval"] = "1s";
  if (cluster.disposable) values["unsafe-no-fsync"] = "true";
  return values;
}

}  // namespace

int deadline_factor(Accel accel) {
  return accel == Accel::tcg ? 5 : 1;
}

Tuning choose_tuning(const Cluster& cluster, Accel accel) {
  const bool is_light = cluster.tuning.empty() ? accel == Accel::tcg : cluster.tuning == "light";
  if (!is_light) return {deadline_factor(accel)};
  const bool is_emulated = accel == Accel::tcg;
  return {.deadline_factor = deadline_factor(accel),
          .timer_slack = Duration(is_emulated ? 20 : 2),
          .is_batch_scheduled = is_emulated,
          .has_cheap_certificates = true,
          .has_few_probes = true,
          .etcd_check_timeout = std::chrono::seconds(20),
          .favours_control_plane = true,
          .has_quiet_etcd = true,
          .lease_factor = 5};
}

StringMap component_flags(const Cluster& cluster, const Tuning& tuning, const std::string& program) {
  if (program == "etcd") return etcd_arguments(cluster, tuning);
  StringMap flags = cluster.kubernetes.flags_for(program);
  if (program == "kube-controller-manager" || program == "kube-scheduler")
    flags.merge(election_arguments(cluster, tuning));
  if (program == "kube-apiserver" && tuning.etcd_check_timeout) {
    const std::string limit = fmt::format("{}s", tuning.etcd_check_timeout->count());
    flags.insert({{"etcd-healthcheck-timeout", limit}, {"etcd-readycheck-timeout", limit}});
  }
  return flags;
}

}  // namespace k8slab
