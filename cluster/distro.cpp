#include "cluster/distro.h"

namespace k8slab {

const DistroTraits& traits_of(Distro distro) {
  static const DistroTraits kubeadm{.name = "kubeadm",
                                    .title = "kubeadm",
                                    .has_ssh = true,
                                    .management_port = 22,
                                    .customisation_key = "cloudInit",
                                    .own_cni = "bridge"};
  static const DistroTraits talos{.name = "talos",
                                  .title = "Talos",
                                  .management_port = talos_port,
                                  .customisation_key = "talos.patches",
                                  .own_cni = "flannel",
                                  .runs_control_plane_itself = true,
                                  .writable_folder = "/var",
                                  .has_machine_config = true,
                                  .needs_x86_64_v2 = true};
  return distro == Distro::talos ? talos : kubeadm;
}

Distro distro_named(std::string_view name) {
  return name == traits_of(Distro::talos).name ? Distro::talos : Distro::kubeadm;
}

}  // namespace k8slab
