#pragma once

#include <memory>

#include "cluster/cluster.h"
#include "virt/events.h"
#include "virt/uri.h"

namespace k8slab {

/// What a hypervisor offers its guests.
struct Platform {
  /// "amd64" or "arm64".
  std::string arch = "amd64";
  bool kvm = true;
  bool selinux = false;

  Accel accel() const { return kvm ? Accel::kvm : Accel::tcg; }
};

/// A connection to libvirt, which threads may share.
class Connection {
 public:
  explicit Connection(const std::string& uri);

  const LibvirtUri& uri() const { return uri_; }
  _virConnect* get() const { return handle_.get(); }

  const DomainEvents& events() const { return events_; }
  Version version() const;
  Version qemu_version() const;
  Platform platform() const;
  /// Whether libvirt confines guests with SELinux.
  bool uses_selinux() const;
  /// Free memory, with what the kernel would give up on demand.
  Bytes available_memory() const;

 private:
  LibvirtUri uri_;
  std::unique_ptr<_virConnect, int (*)(_virConnect*)> handle_;
  DomainEvents events_;
};

/// This machine's own platform, as far as it can be told without libvirt.
Platform local_platform();
bool cpu_can_virtualise();

}  // namespace k8slab
