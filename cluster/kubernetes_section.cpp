#include <fmt/format.h>

#include "cluster/catalogue.h"
#include "cluster/sections.h"

namespace k8slab {
namespace {

std::vector<Cidr> subnets_or(const Field& field, const char* fallback) {
  auto subnets = read_subnets(field);
  if (subnets.empty()) subnets.push_back(*Cidr::parse(fallback));
  return subnets;
}

void check_prefix(const Field& field, const Cidr& subnet, int shortest, int longest) {
  if (subnet.prefix < shortest || subnet.prefix > longest) {
    field.fail(fmt::format("Kubernetes needs a prefix from /{} to /{} here, got {}", shortest, longest, subnet.str()));
  }
}

void read_subnet_pairs(const Field& section, Kubernetes& kubernetes) {
  auto& pods = kubernetes.pod_subnets = subnets_or(section["podSubnet"], "10.244.0.0/16");
  auto& services = kubernetes.service_subnets = subnets_or(section["serviceSubnet"], "10.96.0.0/12");
  if (pods.size() < services.size()) pods.push_back(*Cidr::parse("fd00:10:244::/56"));
  if (services.size() < pods.size()) services.push_back(*Cidr::parse("fd00:10:96::/112"));
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const bool v6 = pods[i].base.v6;
    check_prefix(section["podSubnet"], pods[i], v6 ? 48 : 8, v6 ? 64 : 24);
    check_prefix(section["serviceSubnet"], services[i], v6 ? 108 : 12, v6 ? 124 : 28);
    if (pods[i].overlaps(services[i])) {
      section[section["podSubnet"] ? "podSubnet" : "serviceSubnet"].fail(
          fmt::format("the pod subnet {} overlaps the service subnet {}", pods[i].str(), services[i].str()));
    }
  }
}

void read_patches(const Field& field, Cluster& cluster) {
  if (field && cluster.distro == Distro::talos) return field.fail("these are kubeadm's; on Talos use talos.patches");
  cluster.kubernetes.patches = read_kubeadm_patches(field, cluster);
}

std::map<std::string, bool> read_switches(const Field& field, const std::string& example) {
  std::map<std::string, bool> switches;
  for (const auto& [name, value] : field.entries()) {
    if (name.empty() || !has_only(name, "./-")) value.fail("expected a name such as " + example);
    if (!value) value.fail("expected true or false");
    switches[name] = value.boolean(true);
  }
  return switches;
}

std::string default_vip_holder(const Running& running, const Cluster& cluster) {
  if (!running.vip_holder.empty()) return running.vip_holder;
  const bool is_locked = cluster.pinned_digests.contains(catalogue().at("containerImages").at("keepalived").text);
  return is_locked ? "keepalived" : "kube-vip";
}

}  // namespace

std::vector<Cidr> read_subnets(const Field& field) {
  std::vector<Cidr> subnets;
  for (const auto& item : field.items()) {
    for (const auto& part : split(item.text(), ',')) {
      const auto subnet = Cidr::parse(trim(part));
      if (!subnet) {
        item.fail(fmt::format("expected a subnet such as 10.17.3.0/24, got \"{}\"", trim(part)));
        return {};
      }
      subnets.push_back(*subnet);
    }
  }
  std::ranges::sort(subnets);
  if (subnets.empty() ||
      (!subnets[0].base.v6 && (subnets.size() == 1 || (subnets.size() == 2 && subnets[1].base.v6)))) {
    return subnets;
  }
  field.fail("expected one IPv4 subnet, or an IPv4 and an IPv6 one for dual stack");
  return {};
}

void read_kubernetes(const Field& root, const Running& running, Cluster& cluster) {
  const Field section = root["kubernetes"];
  auto& kubernetes = cluster.kubernetes;
  section.allow_keys({"version", "from", "podSubnet", "serviceSubnet", "cni", "vip", "vipHolder", "patches",
                      "featureGates", "runtimeConfig"});
  read_subnet_pairs(section, kubernetes);
  kubernetes.cni = read_cni(section["cni"], cluster.distro);
  kubernetes.vip = section["vip"].ipv4();
  kubernetes.vip_holder = section["vipHolder"].choice({"keepalived", "kube-vip"}, default_vip_holder(running, cluster));
  if (section["vipHolder"] && cluster.traits().runs_control_plane_itself) {
    section["vipHolder"].fail("Talos holds the VIP itself; leave this key out");
  }
  read_patches(section["patches"], cluster);
  kubernetes.feature_gates = read_switches(section["featureGates"], "InPlacePodVerticalScaling");
  kubernetes.runtime_config = read_switches(section["runtimeConfig"], "api/alpha or storage.k8s.io/v1beta1");
}

}  // namespace k8slab
