#pragma once

#include "bootstrap/talos/client.h"
#include "bootstrap/talos/credentials.h"
#include "bootstrap/talos/image_cache.h"

namespace k8slab {

/// Brings a cluster up through Talos's API. Nodes configure themselves from their seeds.
class Talos : public Bootstrapper {
 public:
  Talos(const Cluster& cluster, Secrets& secrets, const Tuning& tuning = {})
      : cluster_(cluster), credentials_(secrets), tuning_(tuning) {}

  Documents seed(const Node& node) const override;
  Documents explain(const Node& /*node*/) const override { return {}; }
  Documents client_files() const override;
  TlsCredentials admin() const override { return credentials_.kubernetes_admin; }
  Identity authority() const override { return credentials_.kubernetes; }

  void prepare(const Context& context, const Nodes& nodes) override;
  void join(const Context& context, const Nodes& nodes) override;
  void connect_pods(const Context& /*context*/, const Nodes& /*nodes*/) override {}
  void leave_etcd(const Context& context, const Guest& leaving, const Node& staying) override;

  // In images.cpp.
  std::optional<Path> payload(Fetcher& fetcher) const override;
  PayloadParts payload_parts() const override;
  void send_release(const Context& context, const Node& node, Fetcher& fetcher) override;

  // In changes.cpp.
  bool must_reboot(const Node& node, const Endpoint& api, Duration timeout) const override;
  void configure(const Context& context, const Nodes& nodes, bool gives_logins) override;
  void upgrade_image(const Context& context, const Node& node) override;
  void upgrade(const Context& context, const Node& node, UpgradeTurn turn) override;

 private:
  TalosClient client(const Context& context, const Node& node, Duration patience = std::chrono::seconds(30)) const;
  void wait_for_talos(const Context& context, const Node& node) const;
  void add_log(const Context& context, const Node& node, const std::string& service, Error& error) const;
  void wait_for_service(const Context& context, const Node& node, const std::string& service) const;
  void wait_for_kubernetes(const Context& context, const Node& node) const;
  void bootstrap_once(const Context& context, const Nodes& control_planes) const;
  void wait_for_etcd_members(const Context& context, const Nodes& control_planes) const;
  TalosImages images_of(const Node& node) const;
  void import_missing(const Context& context, const Node& node, ImageStore store,
                      const std::map<std::string, Path>& archives) const;

  const Cluster& cluster_;
  TalosCredentials credentials_;
  Tuning tuning_;
};

}  // namespace k8slab
