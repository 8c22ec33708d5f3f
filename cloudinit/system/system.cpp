#include "cloudinit/system/system.h"

#include <fmt/format.h>

#include "cloudinit/embedded.h"

namespace k8slab {

std::string network_functions() {
  return fmt::format("{}{}{}", embedded::any_network_sh, embedded::netplan_sh, embedded::network_manager_sh);
}

std::string family_functions() {
  return fmt::format("{}{}{}", embedded::any_family_sh, embedded::debian_sh, embedded::red_hat_sh);
}

}  // namespace k8slab
