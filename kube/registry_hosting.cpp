#include "kube/registry_hosting.h"

#include "core/yaml.h"

namespace k8slab {

Json registry_hosting(const std::string& pushed_to, const std::string& pulled_from) {
  return {{"apiVersion", "v1"},
          {"kind", "ConfigMap"},
          {"metadata", {{"name", "local-registry-hosting"}, {"namespace", "kube-public"}}},
          {"data",
           {{"localRegistryHosting.v1", to_yaml({{"host", pushed_to}, {"hostFromContainerRuntime", pulled_from}})}}}};
}

}  // namespace k8slab
