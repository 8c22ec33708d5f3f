#include "nodes/link/link.h"

namespace k8slab {

Secrets LinkEnds::secrets() const {
  cluster.expect_keys();
  return cluster.folder.secrets();
}

std::unique_ptr<GuestLink> link_to(const LinkEnds& ends) {
  return ends.instance.record().distro == Distro::talos ? talos_link(ends) : shell_link(ends);
}

}  // namespace k8slab
