#include "tests/support/support.h"

#include "core/error.h"

namespace k8slab {

Cluster cluster_from(const std::string& text, const Path& folder) {
  return resolve({folder / "cluster.yaml", text});
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return trim(join({error.message, error.evidence, error.hint}, "\n"));
  }
  return "no error";
}

}  // namespace k8slab
