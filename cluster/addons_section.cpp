#include <fmt/format.h>

#include <algorithm>

#include "cluster/sections.h"

namespace k8slab {
namespace {

std::optional<IpRange> parse_range(const std::string& text) {
  if (const auto subnet = Cidr::parse(text)) return IpRange{subnet->base, subnet->last()};
  const auto ends = split(text, '-');
  const auto first = Ip::parse(trim(ends.front()));
  const auto last = Ip::parse(trim(ends.back()));
  if (ends.size() > 2 || !first || !last || first->v6 != last->v6 || *first > *last) return std::nullopt;
  return IpRange{*first, *last};
}

void read_pool(const Field& field, const Network& network, Addon& addon) {
  if (addon.name != "metallb") {
    if (field) field.fail("only metallb takes addresses");
    return;
  }
  if (field.items().empty())
    field.fail("metallb needs a pool, as in {name: metallb, addresses: 10.17.3.240-10.17.3.250}");
  for (const auto& item : field.items()) {
    const auto range = item.parsed(parse_range, "a subnet, or a range such as 10.17.3.240-10.17.3.250");
    if (!range) continue;
    const Cidr subnet = range->first.v6 ? network.cidr6.value_or(network.cidr) : network.cidr;
    if (network.subnet_is_open && network.mode != NetworkMode::existing) {
      item.fail("a pool needs a cidr on the first network");
    } else if (!subnet.contains(range->first) || !subnet.contains(range->last)) {
      item.fail("the pool must lie inside the first network, " + subnet.str());
    } else if (range->contains(network.gateway) ||
               (network.dhcp && (range->contains(network.dhcp->first) || network.dhcp->contains(range->first)))) {
      item.fail("the pool must stay clear of the gateway and the DHCP range");
    }
    addon.addresses.push_back(*range);
  }
}

/// Cilium's are its chart's. Those of a plain manifest go to its main container and its configuration file.
void read_catalogue_values(const Field& field, Addon& addon) {
  addon.values = read_values(field);
  if (addon.release() || addon.values.empty()) return;
  const bool has_config = addon.name == "flannel" || addon.name == "local-path" || addon.name == "gateway";
  for (const auto& document : field.value_documents()) {
    document.allow_keys(has_config ? Strings{"args", "env", "config"} : Strings{"args", "env"});
    for (const auto& argument : document["args"].items()) addon.settings.args.push_back(argument.text());
    for (const auto& [name, value] : document["env"].entries()) addon.settings.env[name] = value.text();
    if (!document["config"].entries().empty()) addon.settings.config.push_back(document["config"].tree());
  }
}

Addon read_addon(const Field& field, const Network& network) {
  if (auto own = read_own_addon(field)) return *own;
  if (field.is_map()) field.allow_keys({"name", "addresses", "values", "wait", "manifest", "kustomization", "chart"});
  Addon addon{(field.is_map() ? field.required("name") : field)
                  .choice({"metrics-server", "local-path", "kube-network-policies", "metallb", "gateway"}, "")};
  addon.waits = field["wait"].boolean(true);
  read_pool(field["addresses"], network, addon);
  read_catalogue_values(field["values"], addon);
  return addon;
}

/// An older API server would refuse their CRDs, after the machines are up.
void check_kubernetes_suits(const Field& field, const Addon& addon, const Cluster& cluster) {
  static const std::map<std::string, Version> oldest{{"calico", {1, 31, 0}}, {"gateway", {1, 33, 0}}};
  if (addon.is_own() || !oldest.contains(addon.name) || cluster.kubernetes.version >= oldest.at(addon.name)) return;
  field.fail(
      fmt::format("{} needs Kubernetes {} or later; raise kubernetes.version, or name a manifest of an older release",
                  addon.name, oldest.at(addon.name).minor_str()));
}

}  // namespace

Addon read_cni(const Field& field, Distro distro) {
  if (auto own = read_own_addon(field)) return *own;
  if (field.is_map()) field.allow_keys({"name", "values", "manifest", "kustomization", "chart"});
  const Field name = field.is_map() ? field.required("name") : field;
  const Strings known{"bridge", "flannel", "calico", "cilium", "none"};
  if (lower(name.text()).starts_with("weave")) {
    name.fail("Weave Net is no longer maintained; use one of: " + join(known, ", "));
    return {};
  }
  Addon cni{name.choice(known, traits_of(distro).own_cni)};
  if (cni.name == "none" || cni.name == traits_of(distro).own_cni) {
    field.refuse_keys({"values"}, cni.name + " takes no values");
  } else {
    read_catalogue_values(field["values"], cni);
  }
  if (!traits_of(distro).has_ssh && cni.name == "bridge") {
    field.fail("bridge is set up over SSH, which Talos lacks; leave cni out for Talos's own Flannel");
  }
  return cni;
}

void read_addons(const Field& root, Cluster& cluster) {
  check_kubernetes_suits(root["kubernetes"]["cni"], cluster.kubernetes.cni, cluster);
  for (const auto& field : root["addons"].items()) {
    const std::size_t substitutions = root.reading().substitutions;
    Addon addon = read_addon(field, cluster.networks.front());
    addon.uses_variables = root.reading().substitutions > substitutions;
    check_kubernetes_suits(field, addon, cluster);
    if (!addon.name.empty() && std::ranges::count(cluster.addons, addon.name, &Addon::name) > 0) {
      field.fail(fmt::format("a second add-on named {}; one of your own can be given a `name`", addon.name));
    }
    if (addon.release() && addon.key() == cluster.kubernetes.cni.key()) field.fail("the CNI is this release already");
    cluster.addons.push_back(addon);
  }
}

}  // namespace k8slab
