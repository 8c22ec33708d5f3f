#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>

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
  /// A further connection, which its holder has alone. It is kept for the next holder afterwards.
  using Loan = std::unique_ptr<_virConnect, std::function<void(_virConnect*)>>;

  explicit Connection(const std::string& uri);

  const LibvirtUri& uri() const { return uri_; }
  _virConnect* get() const { return handle_.get(); }
  /// For streams: libvirt 9's client can hang or drop its socket when one runs beside another thread's call.
  Loan borrow() const;

  const DomainEvents& events() const { return events_; }
  Version version() const;
  Version qemu_version() const;
  Platform platform() const;
  /// The vendor, model and features of its CPU, which a guest with the host's CPU has come to rely on.
  std::string cpu_signature() const;
  /// Such as "pc-q35-7.2".
  std::set<std::string> machine_types() const;
  /// What libvirt confines guests with, such as "apparmor".
  std::string security_model() const;
  bool uses_selinux() const { return security_model() == "selinux"; }
  /// Free memory, with what the kernel would give up on demand.
  Bytes available_memory() const;

 private:
  using Owned = std::unique_ptr<_virConnect, int (*)(_virConnect*)>;

  LibvirtUri uri_;
  Owned handle_;
  DomainEvents events_;
  mutable std::mutex spares_mutex_;
  mutable std::vector<Owned> spares_;
};

/// What to do if libvirt's message means that one of its drivers does not run, and otherwise nothing.
std::string advice_on_drivers(const std::string& message);

/// This machine's own platform, as far as it can be told without libvirt.
Platform local_platform();
bool cpu_can_virtualise();

}  // namespace k8slab
