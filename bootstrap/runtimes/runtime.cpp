#include "bootstrap/runtimes/runtime.h"

namespace k8slab {

const ContainerRuntime& runtime_named(const std::string& name) {
  return name == "cri-o" ? crio() : containerd();
}

}  // namespace k8slab
