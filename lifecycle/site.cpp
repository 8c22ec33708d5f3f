#include "lifecycle/site.h"

#include <algorithm>

namespace k8slab {
namespace {

template <typename Info>
const Info* find_named(const std::vector<Info>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Info::name);
  return found == all.end() ? nullptr : &*found;
}

Node node_from(const Owner& owner, const Site& site) {
  Node node{.name = owner.fact("node"), .domain = owner.fact("domain"), .host = site.host.name};
  for (const Role role : {Role::control_plane, Role::machine}) {
    if (owner.fact("role") == to_string(role)) node.role = role;
  }
  node.blank = owner.fact("image") == "none";
  node.interfaces.push_back({.address = Ip::parse(owner.fact("address")).value_or(Ip())});
  return node;
}

}  // namespace

Site::Site(Host settings) : host(std::move(settings)), connection(host.uri), router(connection.uri().ssh_command()) {
  look();
}

void Site::look() {
  domains = list_domains(connection);
  networks = list_networks(connection);
}

const DomainInfo* Site::domain(const std::string& name) const {
  return find_named(domains, name);
}

const NetworkInfo* Site::network(const std::string& name) const {
  return find_named(networks, name);
}

std::vector<Owner> Site::marks_of(const std::string& cluster) const {
  std::vector<Owner> marks;
  for (const auto& info : domains) {
    if (belongs_to(info.owner, cluster)) marks.push_back(*info.owner);
  }
  for (const auto& info : networks) {
    if (belongs_to(info.owner, cluster)) marks.push_back(*info.owner);
  }
  return marks;
}

std::set<std::string> Site::volumes_of(const std::string& cluster) const {
  std::set<std::string> volumes;
  for (auto& mark : marks_of(cluster)) volumes.merge(mark.volumes);
  return volumes;
}

std::vector<Reservation> Site::reservations_of(const std::string& cluster) const {
  std::vector<Reservation> reservations;
  for (const auto& mark : marks_of(cluster)) std::ranges::copy(mark.reservations, std::back_inserter(reservations));
  return reservations;
}

Sites connect_to(const std::vector<Host>& hosts) {
  Sites sites;
  for (const auto& host : hosts) sites.emplace_back(host);
  return sites;
}

std::vector<Owner> marks_of(const Sites& sites, const std::string& cluster) {
  std::vector<Owner> marks;
  for (const auto& site : sites) std::ranges::move(site.marks_of(cluster), std::back_inserter(marks));
  return marks;
}

Site& site_of(Sites& sites, const Node& node) {
  return *std::ranges::find_if(sites, [&](const Site& site) { return site.host.name == node.host; });
}

bool belongs_to(const std::optional<Owner>& owner, const std::string& cluster) {
  return owner && owner->cluster == cluster;
}

std::vector<Member> members_of(Sites& sites, const std::string& cluster) {
  std::vector<Member> members;
  for (auto& site : sites) {
    for (const auto& info : site.domains) {
      if (belongs_to(info.owner, cluster))
        members.push_back({node_from(*info.owner, site), &site, info.power, *info.owner});
    }
  }
  std::ranges::sort(members, {}, [](const Member& member) {
    return std::tuple(member.node.role, member.node.name.size(), member.node.name);
  });
  return members;
}

}  // namespace k8slab
