#include "kube/kinds.h"

#include <set>

#include "core/text.h"

namespace k8slab {

std::string group_of(const Json& object) {
  const std::string version = text_at(object, "/apiVersion");
  return contains(version, "/") ? version.substr(0, version.find('/')) : "";
}

std::string full_kind(const Json& object) {
  const std::string group = group_of(object);
  return text_at(object, "/kind") + (group.empty() ? "" : "." + group);
}

bool is_built_in_group(const std::string& group) {
  static const std::set<std::string> names{"admissionregistration",
                                           "apiextensions",
                                           "apiregistration",
                                           "authentication",
                                           "authorization",
                                           "certificates",
                                           "coordination",
                                           "discovery",
                                           "events",
                                           "flowcontrol.apiserver",
                                           "networking",
                                           "node",
                                           "rbac.authorization",
                                           "resource",
                                           "scheduling",
                                           "storage"};
  return !contains(group, ".") ||
         (group.ends_with(".k8s.io") && names.contains(group.substr(0, group.rfind(".k8s.io"))));
}

std::string pod_spec_pointer(const Json& object) {
  static const std::set<std::string> with_templates{"Deployment.apps", "StatefulSet.apps",      "DaemonSet.apps",
                                                    "ReplicaSet.apps", "ReplicationController", "Job.batch"};
  const std::string kind = full_kind(object);
  if (kind == "Pod") return "/spec";
  if (kind == "CronJob.batch") return "/spec/jobTemplate/spec/template/spec";
  return with_templates.contains(kind) ? "/spec/template/spec" : "";
}

bool is_leaving(const Json& object) {
  return !field_at(object, "/metadata/deletionTimestamp").is_null();
}

std::string title_of(const Json& object) {
  return text_at(object, "/kind") + " " + text_at(object, "/metadata/name");
}

}  // namespace k8slab
