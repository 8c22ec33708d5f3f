#include "bootstrap/tuning.h"

namespace k8slab {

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

}  // namespace k8slab
