#pragma once

#include "bootstrap/bootstrapper.h"
#include "core/file_lock.h"

namespace k8slab {

/// What libvirt cannot keep of a cluster: its keys, where it runs, and its log.
class ClusterFolder {
 public:
  struct Record {
    /// Also in libvirt's marks, so that keys are never taken for those of another cluster of the same name.
    std::string id;
    std::vector<Host> hosts;
    std::string ssh_user;
    /// As `describe` gives it.
    Json cluster;
  };

  explicit ClusterFolder(const std::string& cluster);
  static Strings list();

  const std::string& cluster() const { return cluster_; }
  const Path& path() const { return path_; }
  Path kubeconfig() const { return path_ / "kubeconfig"; }
  Journal journal() const { return Journal(path_ / "journal.json"); }

  /// Keeps other commands from changing the cluster, waiting for one that is.
  FileLock lock(Reporter& reporter) const;

  std::optional<Record> record() const;
  /// Throws an error that says why there is none.
  Record expect_record() const;
  Secrets secrets() const;
  void save(const std::string& id, const Cluster& cluster, const Secrets& secrets,
            const Bootstrapper& bootstrapper) const;
  void remove() const;

 private:
  std::string cluster_;
  Path path_;
};

}  // namespace k8slab
