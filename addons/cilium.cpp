#include "addons/edits.h"

namespace k8slab {

Json cilium_values(const Cluster& cluster) {
  // Images go by tag, as they are preloaded; and the agent's own Envoy saves loading a third.
  Json values{{"image", {{"useDigest", false}}},
              {"operator", {{"replicas", 1}, {"image", {{"useDigest", false}}}}},
              {"envoy", {{"enabled", false}}},
              {"ipam", {{"mode", "kubernetes"}}},
              {"ipv6", {{"enabled", cluster.kubernetes.dual_stack()}}}};
  if (!cluster.traits().writable_folder.empty()) {
    values["cgroup"] = {{"autoMount", {{"enabled", false}}}, {"hostRoot", "/sys/fs/cgroup"}};
    values["securityContext"]["capabilities"] = {
        {"ciliumAgent", Strings{"CHOWN", "KILL", "NET_ADMIN", "NET_RAW", "IPC_LOCK", "SYS_ADMIN", "SYS_RESOURCE",
                                "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"}},
        {"cleanCiliumState", Strings{"NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"}}};
  }
  return values;
}

}  // namespace k8slab
