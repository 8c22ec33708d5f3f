#pragma once

#include "bootstrap/kubeadm/credentials.h"
#include "bootstrap/ssh/shells.h"

namespace k8slab {

/// Brings a cluster up by running the scripts in node/ over SSH.
class Kubeadm : public Bootstrapper {
 public:
  Kubeadm(const Cluster& cluster, Secrets& secrets, const Tuning& tuning);

  Documents seed(const Node& node) const override;
  Documents baking_seed() const override;
  Documents kernel_copying_seed() const override;
  Documents explain(const Node& node) const override;
  Documents client_files() const override;
  TlsCredentials admin() const override { return credentials_.admin; }
  Identity authority() const override { return {credentials_.pki.at("ca.crt"), credentials_.pki.at("ca.key")}; }
  std::optional<Path> payload(Fetcher& fetcher) const override;
  PayloadParts payload_parts() const override;

  void prepare(const Context& context, const Nodes& nodes) override;
  void configure(const Context& context, const Nodes& nodes, bool gives_logins) override;
  void set_up_kernel(const Context& context, const Node& node) override;
  void take_devices(const Context& context, const Node& node) override;
  void install_builds(const Context& context, const Nodes& nodes, const OwnPrograms& own, Fetcher& fetcher) override;
  void join(const Context& context, const Nodes& nodes) override;
  void connect_pods(const Context& context, const Nodes& nodes) override;
  void leave_etcd(const Context& context, const Guest& leaving, const Node& staying) override;
  void send_release(const Context& context, const Node& node, Fetcher& fetcher) override;
  void upgrade(const Context& context, const Node& node, UpgradeTurn turn) override;

 private:
  void prepare_node(const Context& context, const Node& node);
  bool is_member(const Context& context, const Node& node);
  void run_kubeadm(const Context& context, const Node& node, const std::string& verb);
  void admit_token(const KubeClient& api) const;

  const Cluster& cluster_;
  KubeadmCredentials credentials_;
  NodeShells shells_;
  Tuning tuning_;
};

}  // namespace k8slab
