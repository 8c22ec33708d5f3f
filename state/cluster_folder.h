#pragma once

#include "bootstrap/bootstrapper.h"
#include "state/project.h"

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
    /// Nothing for a clone, and where the folder does not tell.
    std::optional<Project> project;

    // All that k8slab itself reads of `cluster`.
    Distro distro() const;
    bool is_a_clone() const;
    bool has_domain(const std::string& domain) const;
    std::string first_subnet() const;
  };

  explicit ClusterFolder(const std::string& cluster);
  static Strings list();

  const std::string& cluster() const { return cluster_; }
  const Path& path() const { return path_; }
  Path kubeconfig() const { return path_ / "kubeconfig"; }
  Journal journal() const { return Journal(path_ / "journal.json"); }

  /// Throws if cluster.json is damaged.
  std::optional<Record> record() const;
  /// Nothing also if it is damaged.
  std::optional<Record> readable_record() const;
  /// Throws an error that says why there is none.
  Record expect_record() const;
  /// That of the cluster whose keys are here; empty if no file tells.
  std::string id() const;
  /// Throws if the keys here are those of a namesake of the cluster that has this id.
  void expect_no_other(const std::string& wanted, const std::string& hint) const;
  /// Throws if they are missing or damaged.
  Secrets secrets() const;
  /// One of the files that `save` makes from the secrets. Throws if it is missing, or if `is_whole` says no.
  std::string client_file(const std::string& name, const std::function<bool(const std::string&)>& is_whole) const;

  void save(const std::string& id, const Cluster& cluster, const Secrets& secrets,
            const Bootstrapper& bootstrapper) const;
  void save(const Record& record, const Secrets& secrets, const Documents& client_files) const;
  void remove() const;

 private:
  std::string cluster_;
  Path path_;
};

}  // namespace k8slab
