#pragma once

#include <memory>

#include "bootstrap/context.h"
#include "bootstrap/secrets.h"
#include "cloudinit/seed.h"
#include "images/own_programs.h"

namespace k8slab {

/// Followed by "done" or "failed".
inline constexpr std::string_view bake_verdict = "k8slab-bake: ";

struct PayloadParts {
  std::vector<Source> files;
  std::set<std::string> images;
  /// The nodes do without those that cannot be had.
  std::vector<Source> optional_files;
};

/// How one distro turns machines into a cluster. Every step that acts on nodes is safe to repeat.
class Bootstrapper {
 public:
  virtual ~Bootstrapper() = default;

  /// The files on the node's seed ISO.
  virtual Documents seed(const Node& node) const = 0;
  /// The seed with which one boot installs the payload into the image, and ends with a `bake_verdict` on the console.
  /// Empty where there is nothing to install.
  virtual Documents baking_seed() const { return {}; }
  /// The seed with which one boot writes what `kernel_of_image` wants to the disk with the serial `output`, and ends
  /// in the same way.
  virtual Documents kernel_copying_seed() const { return {}; }
  /// What else `render` shows of the node.
  virtual Documents explain(const Node& node) const = 0;
  /// The files that the user reaches the cluster with, the kubeconfig apart.
  virtual Documents client_files() const = 0;
  virtual TlsCredentials admin() const = 0;
  /// Kubernetes's CA.
  virtual Identity authority() const = 0;

  /// Fetches what the nodes cannot, and returns it as one ISO for them all.
  virtual std::optional<Path> payload(Fetcher& fetcher) const = 0;
  /// What that fetches.
  virtual PayloadParts payload_parts() const = 0;

  /// Returns when the nodes answer and have what they need to join.
  virtual void prepare(const Context& context, const Nodes& nodes) = 0;
  /// Gives running nodes the file's mirrors, logins, authorities and proxy, or their whole machine configuration, from
  /// which the logins cannot be left out.
  virtual void configure(const Context& context, const Nodes& nodes, bool gives_logins) = 0;
  /// Gives it the kernel's modules, sysctls and huge pages, unless its machine configuration does.
  virtual void set_up_kernel(const Context& /*context*/, const Node& /*node*/) {}
  /// Has a running node use the disks and interfaces that it has been given since its first boot.
  virtual void take_devices(const Context& /*context*/, const Node& /*node*/) {}
  /// Makes the user's own builds those that the nodes run, and gives them the release's for any that has been
  /// withdrawn.
  virtual void install_builds(const Context& /*context*/, const Nodes& /*nodes*/, const OwnPrograms& /*own*/,
                              Fetcher& /*fetcher*/) {}
  /// Asks the node whether what `configure` gives it would wait for a reboot. It changes nothing, and throws if the
  /// node must not or will not take that.
  virtual bool must_reboot(const Node& /*node*/, const Endpoint& /*api*/, Duration /*timeout*/) const { return false; }
  /// Returns when the Kubernetes API is up and the nodes have joined, or are on their way.
  virtual void join(const Context& context, const Nodes& nodes) = 0;
  /// Sets up the pod network, if the distro has its own part in that. The nodes have all joined.
  virtual void connect_pods(const Context& context, const Nodes& nodes) = 0;
  /// Takes a control plane out of etcd, by way of one that stays.
  virtual void leave_etcd(const Context& context, const Guest& leaving, const Node& staying) = 0;
  /// Gives a running node what `upgrade` needs.
  virtual void send_release(const Context& context, const Node& node, Fetcher& fetcher) = 0;
  /// Moves one node to the cluster's Kubernetes version.
  virtual void upgrade(const Context& context, const Node& node, UpgradeTurn turn) = 0;
  /// Has the node install the cluster's image over its own, and boot that. Only an image with an `installer` allows it.
  virtual void upgrade_image(const Context& /*context*/, const Node& /*node*/) {}
};

/// Makes whatever secrets the cluster lacks. It refers to `cluster` for as long as it lives.
std::unique_ptr<Bootstrapper> make_bootstrapper(const Cluster& cluster, Secrets& secrets, const Tuning& tuning);

/// The Kubernetes CA, and a certificate from it that may do anything.
TlsCredentials obtain_admin(Secrets& secrets, const Identity& authority);
TlsCredentials stored_admin(const Secrets& secrets);

std::string kubeconfig_of(const Cluster& cluster, const TlsCredentials& admin);

}  // namespace k8slab
