#include "bootstrap/tuning.h"

namespace k8slab {

int deadline_factor(Accel accel) {
  return accel == Accel::tcg ? 5 : 1;
}

Tuning choose_tuning(const Cluster& cluster, Accel accel) {
  const bool is_light = cluster.tuning.empty() ? accel == Accel::tcg : cluster.tuning == "light";
  if (!is_light) return {deadline_factor(accel)};
  return {deadline_factor(accel), Duration(2), true, 5};
}

}  // namespace k8slab
