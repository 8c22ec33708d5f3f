#pragma once

#include "cluster/cluster.h"
#include "core/address.h"
#include "core/error.h"
#include "core/files.h"
#include "core/http.h"
#include "core/progress.h"

namespace k8slab {

enum class GrpcStatus { unknown = 2, invalid_argument = 3, not_found = 5, already_exists = 6, failed_precondition = 9 };

struct GrpcError : Error {
  GrpcError(GrpcStatus code, std::string what_failed) : Error(std::move(what_failed)), status(code) {}
  GrpcStatus status;
};

struct TalosService {
  std::string id;
  std::string state;
  bool healthy = false;
  std::string last_event;
  /// Since it was last started or healthy.
  int crashes = 0;
};

struct EtcdMember {
  std::uint64_t id = 0;
  std::string hostname;
  bool is_learner = false;
};

struct ConfigTrial {
  bool needs_reboot = false;
  /// Against the running configuration. It may hold secrets.
  std::string diff;
};

/// Talos keeps the images of the kubelet and etcd apart from those of pods. The numbers are its own.
enum class ImageStore { services = 1, pods = 2 };

/// Talos's machine API on one node. A call is one attempt, and throws `ConnectionError` where another may succeed.
class TalosClient {
 public:
  TalosClient(Ip node, Endpoint endpoint, TlsCredentials credentials, Duration timeout);

  /// A node's certificate lasts a day, so that of a node that was resumed may have expired.
  TalosClient accepting_expired() const;

  std::string version() const;
  /// Tells the node to found etcd. A node that has done so before counts as done.
  void bootstrap() const;
  std::vector<TalosService> services() const;
  std::vector<EtcdMember> etcd_members() const;
  /// A member that is already gone counts as done.
  void remove_etcd_member(std::uint64_t id) const;
  std::string service_log(const std::string& service, int lines) const;
  std::string read_file(const std::string& path) const;
  /// Changes nothing.
  ConfigTrial try_config(const std::string& config) const;
  void apply_config(const std::string& config, bool at_next_boot) const;
  /// Returns when the node has pulled the installer. It then drains itself, installs, and reboots.
  void upgrade(const std::string& installer) const;
  /// The digest that each name stands for. This and the next two need Talos 1.13.
  StringMap images(ImageStore store) const;
  /// The archive may be compressed.
  void import_images(ImageStore store, const Path& archive, const TransferProgress& progress = {}) const;
  /// Runs a command with all privileges. Talos has no shell, so it runs in the kubelet's image, which every node has.
  void run(const Strings& command) const;

 private:
  template <typename Reply>
  std::vector<Reply> stream(const std::string& service, const std::string& method, const std::string& request,
                            const std::function<std::optional<std::string>()>& next_request = {}) const;
  /// The one node's part of a reply.
  template <typename Reply>
  auto call(const std::string& method, const std::string& request = {}) const;
  /// For a method that answers with a stream of bytes.
  std::string download(const std::string& method, const std::string& request) const;

  Ip node_;
  Endpoint endpoint_;
  TlsCredentials credentials_;
  Duration timeout_;
  bool accepts_expired_ = false;
};

}  // namespace k8slab
