#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace k8slab {

/// All that a child has started. A process group would not do: the child would lose the terminal, and with it Ctrl-C.
class ProcessFamily {
 public:
  /// `variable` is in the environment of the child and of no other, which finds those whose parent has ended. `child`
  /// is 0 once it has been waited for.
  ProcessFamily(pid_t child, std::string variable) : members_{child}, variable_(std::move(variable)) {}

  /// Sends them all SIGTERM, and SIGKILL to those that are left after a while.
  void end();

 private:
  void look();

  std::set<pid_t> members_;
  std::string variable_;
};

}  // namespace k8slab
