#include "lifecycle/ssh_access.h"

namespace k8slab {

Strings ssh_options(const ClusterFolder& folder, const Member& member) {
  // ssh splits an option's value at spaces, and expands % in it.
  const auto literal = [](const std::string& text) { return replace_all(text, "%", "%%"); };
  Strings settings{"IdentityFile=\"" + literal(folder.path() / "id_ed25519") + "\"",
                   "IdentitiesOnly=yes",
                   "UserKnownHostsFile=\"" + literal(folder.path() / "known_hosts") + "\"",
                   "GlobalKnownHostsFile=/dev/null",
                   "StrictHostKeyChecking=yes",
                   "UpdateHostKeys=no"};
  if (Strings jump = member.site->router.jump_for(member.node.address()); !jump.empty()) {
    jump.insert(jump.begin() + 1, {"-W", Endpoint{member.node.address().str(), 22}.str()});
    settings.push_back("ProxyCommand=" + literal(shell_command(jump)));
  }
  Strings options{"-F", "/dev/null"};
  for (const auto& setting : settings) options.insert(options.end(), {"-o", setting});
  return options;
}

}  // namespace k8slab
