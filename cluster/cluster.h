#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/addon.h"
#include "cluster/disk.h"
#include "cluster/distro.h"
#include "cluster/kernel.h"
#include "cluster/outside.h"
#include "cluster/port.h"
#include "cluster/vm.h"
#include "core/address.h"
#include "core/endpoint.h"
#include "core/files.h"
#include "core/json.h"
#include "core/text.h"
#include "core/version.h"

namespace k8slab {

using StringMap = std::map<std::string, std::string>;

enum class Role { control_plane, worker, machine };
enum class NetworkMode { nat, route, isolated, bridge, existing };
enum class Accel { automatic, kvm, tcg };

std::string to_string(Role role);
std::string to_string(NetworkMode mode);
std::string to_string(Accel accel);

struct Host {
  std::string name;
  std::string uri;
  std::string pool;
  Accel accel = Accel::automatic;
  /// A node that maps a snapshot's memory is charged its size divided by this.
  int overcommit = 1;
};

struct AllowRule {
  std::string protocol;
  /// Both 0 for every port.
  int first_port = 0;
  int last_port = 0;
  std::optional<Cidr> from;
};

struct Network {
  std::string name;
  std::string libvirt_name;
  std::string bridge;
  NetworkMode mode = NetworkMode::nat;
  /// The file names no subnet, so `cidr` is provisional until the host has been asked.
  bool subnet_is_open = false;
  Cidr cidr;
  std::optional<Cidr> cidr6;
  Ip gateway;
  std::string domain;
  std::vector<Ip> dns;
  int mtu = 0;
  std::optional<IpRange> dhcp;
  /// Where set, nodes accept from outside the cluster only what these rules allow.
  std::optional<std::vector<AllowRule>> allow;

  bool has_dhcp() const { return mode != NetworkMode::bridge; }
  /// It has members that are not the cluster's.
  bool is_shared() const { return mode == NetworkMode::bridge || mode == NetworkMode::existing; }
  /// Without a default route, a packet for a Service is refused before it can be translated.
  bool offers_default_route() const { return has_dhcp() && mode != NetworkMode::isolated; }
  std::vector<Ip> name_servers() const { return dns.empty() ? std::vector{gateway} : dns; }
  bool lacks_egress() const { return mode == NetworkMode::route || mode == NetworkMode::isolated; }
  Ip gateway6() const { return cidr6->base + 1; }
};

struct Interface {
  std::string network;
  Ip address;
  std::optional<Ip> address6;
  Mac mac;
  /// Empty for virtio.
  std::string model;
  std::optional<int> numa_cell;
};

/// A folder of the hypervisor that a node mounts.
struct SharedFolder {
  Path source;
  std::string path;
  bool is_read_only = false;

  /// What the guest mounts it by.
  static std::string tag(std::size_t place) { return "mount" + std::to_string(place); }
};

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
};

struct CopiedFile {
  std::string path;
  std::string content;
  std::string mode;
  std::string owner;
  /// Of the content. Set for the user's `files`.
  std::string digest;
};

/// Held once, however many nodes have them.
using SharedFiles = std::vector<std::shared_ptr<const CopiedFile>>;

/// What a node believes about itself, which is all that the bootstrap and Kubernetes know of it.
struct Guest {
  std::string name;
  Role role = Role::worker;
  /// A machine with an empty disk, which k8slab starts and otherwise leaves alone.
  bool blank = false;
  std::vector<Interface> interfaces;

  Ip address() const { return interfaces.front().address; }
  bool in_kubernetes() const { return role != Role::machine; }
  bool is_control_plane() const { return role == Role::control_plane; }
};

/// By role, control planes first, and then by name, with worker-2 before worker-10.
bool is_listed_before(const Guest& one, const Guest& other);

/// A user may name a node by its hostname, or by its domain with or without the cluster's name in front.
inline bool is_name_of(const std::string& typed, const Guest& guest, const std::string& domain,
                       const std::string& cluster) {
  const std::string name = lower(typed);
  return name == guest.name || name == domain || cluster + "-" + name == domain;
}

/// A guest, with what the file says of the domain that is to run it and of its first boot.
struct Node : Guest {
  /// libvirt's name for it, which always starts with the cluster's.
  std::string domain;
  /// The hypervisor's name; empty until placed, unless the file pins it or there is only one.
  std::string host;
  int cpus = 0;
  Bytes memory = 0;
  Bytes disk = 0;
  bool wants_kubectl = false;
  Disks disks;
  /// Those that other nodes may have too. Each is known by its name.
  Disks shared_disks;
  std::vector<SharedFolder> folders;
  StringMap labels;
  std::vector<Taint> taints;
  VmSettings vm;
  /// The cluster's, unless its group has its own.
  std::string image_name;
  Source image;
  Kernel kernel;
  /// Set where that is not the cluster's release.
  std::optional<Version> kubelet;
  SharedFiles files;
  /// The user's cloud-configs or Talos patches: the cluster's, then the group's. A string is a Jinja template.
  std::vector<Json> customisations;
};

using Nodes = std::vector<Node>;

inline constexpr const char* default_runtime = "containerd";

struct Runtime {
  /// One of the catalogue's.
  std::string name = default_runtime;
  Builds builds;
  /// TOML, for its configuration.
  Strings patches;
};

/// Those that a build of the user's can replace.
inline const Strings kubernetes_programs{
    "kubeadm", "kubelet", "kubectl", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"};

struct Kubernetes {
  Version version;
  Builds builds;
  /// IPv4 first, then IPv6 on a dual-stack cluster.
  std::vector<Cidr> pod_subnets;
  std::vector<Cidr> service_subnets;
  Addon cni;
  std::optional<Ip> vip;
  std::string vip_holder;
  std::vector<Json> patches;
  std::map<std::string, bool> feature_gates;
  std::map<std::string, bool> runtime_config;

  /// The flags that these two give a component such as kube-apiserver.
  StringMap flags_for(const std::string& component) const;
  /// kubeadm's format. Kubernetes 1.30 knows only v1beta3, and 1.37 only v1beta4.
  bool uses_v1beta3() const { return version.minor < 31; }
  bool dual_stack() const { return pod_subnets.size() > 1; }
};

inline const Strings shipped_playbooks{"rolling-reboot", "etcd-backup", "nfs-server"};

struct Playbook {
  /// An absolute path, or the name of a playbook that k8slab ships.
  std::string file;
  bool before_bootstrap = false;
  Json variables;
};

/// The cluster file with every default applied and every node made concrete.
struct Cluster {
  std::string name;
  Distro distro = Distro::kubeadm;
  /// The catalogue's name for the image, or its location.
  std::string image_name;
  Source image;
  bool autostart = false;
  /// Its data need not outlive a crash, so nothing waits for the disk.
  bool disposable = false;
  /// "standard" or "light"; empty to go by whether the nodes are emulated.
  std::string tuning;
  /// How long after its last `up` the cluster expires.
  std::optional<Duration> ttl;
  std::vector<Host> hosts;
  StringMap mirrors;
  RegistryTrust trust;
  Proxy proxy;
  /// The name that images in its own registry start with; empty if it has none.
  std::string registry;
  std::vector<Port> ports;
  Kubernetes kubernetes;
  Runtime runtime;
  Version talos_version;
  Strings time_servers;
  /// The release of each program and container image, by its name in the catalogue.
  StringMap versions;
  /// The images among those whose tags only the release's own kubeadm knows. See `with_its_own_tags`.
  std::set<std::string> guessed_tags;
  /// From the lock file: the digest that each URL or image reference must have.
  StringMap pinned_digests;
  StringMap pinned_urls;
  /// A download that nothing pins is refused.
  bool needs_pins = false;
  std::vector<Network> networks;
  /// Control planes first.
  std::vector<Node> nodes;
  std::string ssh_user;
  Strings authorized_keys;
  std::vector<Addon> addons;
  std::vector<Playbook> playbooks;
  Strings warnings;
  /// The file that it was read from, as the user named it, and the digest of its text.
  Path file;
  std::string file_digest;

  const DistroTraits& traits() const { return traits_of(distro); }
  const Network& network(const std::string& network_name) const;
  const Node& node(const std::string& node_name) const;
  const Node& first_control_plane() const { return nodes.front(); }
  std::vector<Node> nodes_with(Role role) const;
  std::vector<Node> kubernetes_nodes() const;
  bool has_workers() const;
  /// Those that its nodes have, by name.
  std::map<std::string, Source> images() const;
  /// Nodes get their programs and container images from the host, and do not pull them.
  bool takes_payload() const { return distro != Distro::talos || talos_version >= talos_with_image_import; }
  /// Whether k8slab puts its agent on the node.
  bool has_agent(const Guest& guest) const { return traits().has_ssh && !guest.blank; }
  /// Its nodes can be told their new surroundings, and share no network with others.
  bool can_be_cloned() const;
  /// Where clients reach the Kubernetes API: the VIP, or the only control plane.
  Ip api_address() const;
  std::string api_url() const;
  /// Where nodes reach its own registry.
  Endpoint registry_endpoint() const;
  /// http_proxy, https_proxy and no_proxy; empty without a proxy.
  StringMap proxy_variables() const;
  Cluster without_logins() const;
};

inline constexpr int api_port = 6443;
/// On the first control plane, and by default on this machine.
inline constexpr int registry_port = 5001;
inline constexpr const char* registry_addon = "k8slab-registry";

inline Endpoint api_endpoint(Ip address) {
  return {address.str(), api_port};
}

/// The resolved cluster as `validate --json` prints it; it holds no secrets and no file contents.
Json describe(const Cluster& cluster);

template <typename Values>
Strings texts_of(const Values& values) {
  Strings texts;
  for (const auto& value : values) texts.push_back(value.str());
  return texts;
}

}  // namespace k8slab
