#pragma once

#include "state/existing_cluster.h"

namespace k8slab {

/// The one way into a running guest, whichever distro it has. It needs no cluster file. For one thread at a time.
class GuestLink {
 public:
  /// Gets a log's name, and the function that reads it.
  using LogSink = std::function<void(const std::string& name, const std::function<std::string()>& read)>;

  virtual ~GuestLink() = default;

  /// The kernel's ID of its present boot. One attempt: throws `ConnectionError` while it is starting or shutting down.
  virtual std::string boot_id() = 0;

  /// Throws at once if it is known that `flush` and `wake` would wait in vain.
  virtual void expect_listener() {}

  /// Has it write its page cache out, if it can be asked to.
  virtual void flush() = 0;

  /// After it has stood still: reseeds its random generator and sets its clock. A new clone also takes its address.
  virtual void wake(bool is_new_clone) = 0;

  /// The digest that each of these names or IDs stands for, as far as it has them. It may tell of others too.
  virtual StringMap images(const Strings& names) = 0;

  /// False only if it has no image with any of these names or IDs. It is much quicker than `images`.
  virtual bool may_have_images(const Strings& /*names*/) { return true; }

  /// From a docker or OCI archive, which may be compressed and has these names. They are on its disk afterwards,
  /// since a test may cut the power next.
  virtual void import_images(const Path& archive, const Strings& names, const TransferProgress& progress) = 0;

  /// With these of its files, which have the names files/PATH.
  virtual void read_logs(const Strings& files, const LogSink& sink) = 0;
};

/// What a link works with. It refers to these for as long as it lives.
struct LinkEnds {
  const ExistingCluster& cluster;
  const Instance& instance;
  Deadlines deadline;
  Reporter& reporter;

  /// Throws if the folder lacks the cluster's keys.
  Secrets secrets() const;
};

/// The node must not be blank.
std::unique_ptr<GuestLink> link_to(const LinkEnds& ends);

// For `link_to`.
std::unique_ptr<GuestLink> shell_link(const LinkEnds& ends);
std::unique_ptr<GuestLink> talos_link(const LinkEnds& ends);

}  // namespace k8slab
