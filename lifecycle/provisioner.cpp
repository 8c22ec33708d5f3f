#include "lifecycle/provisioner.h"

#include <algorithm>

#include "core/tasks.h"
#include "lifecycle/marks.h"
#include "lifecycle/shared_volumes.h"
#include "virt/domain_xml.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// Domain and network names hold no dot, so the part before the first one tells whose volume it is.
bool is_volume_of(const std::string& volume, const std::string& domain) {
  return volume.starts_with(domain + ".") && !volume.ends_with(".payload.iso");
}

/// The cluster with the nodes that are about to leave still in it.
Cluster with_leaving(Cluster cluster, const Plan& plan) {
  for (const auto& member : plan.leaving) cluster.nodes.push_back(member.node);
  return cluster;
}

void define_filters(const Site& site, const Cluster& cluster) {
  for (const auto& network : cluster.networks) {
    if (network.allow) define_filter(site.connection, filter_name(cluster, network), filter_xml(cluster, network));
  }
}

}  // namespace

void Provisioner::define_networks(Site& site) const {
  for (const auto& network : cluster.networks) {
    const auto* info = site.network(network.libvirt_name);
    if (network.mode != NetworkMode::existing) {
      Owner mark = lifetime.written_into(network_mark(cluster, network, site.pool->name(), id));
      if (info == nullptr) {
        define_network(site.connection, network.libvirt_name, network_xml(cluster, network, mark));
      } else {
        mark.volumes.insert(info->owner->volumes.begin(), info->owner->volumes.end());
        mark.filters.insert(info->owner->filters.begin(), info->owner->filters.end());
        if (mark != *info->owner) set_network_owner(site.connection, info->name, mark);
      }
      if (cluster.autostart != (info != nullptr && info->autostart))
        set_network_autostart(site.connection, network.libvirt_name, cluster.autostart);
    }
    start_network(site.connection, network.libvirt_name);
  }
}

void Provisioner::define_node(const NodePlan& entry) const {
  const Site& site = *entry.site;
  Owner mark = lifetime.written_into(node_mark(cluster, entry.node, site.platform, site.pool->name(), id));
  if (entry.mark) {
    for (const auto& volume : entry.mark->volumes) {
      if (!mark.volumes.contains(volume) && is_volume_of(volume, entry.node.domain)) site.pool->remove(volume);
    }
    // Only the upgrade itself may record the new version; and `tidy` must still find a filter that is now unused.
    if (entry.upgrade) {
      for (const auto& [name, value] : release_facts(cluster)) mark.facts[name] = entry.mark->fact(name);
    }
    mark.filters.insert(entry.mark->filters.begin(), entry.mark->filters.end());
  }
  define_domain(site.connection, entry.node.domain,
                domain_xml(cluster, entry.node, site.platform, site.pool->folder(), mark));
}

void Provisioner::define(const Plan& plan) const {
  lifetime.apply(sites, cluster.name);
  for (auto& site : sites) define_networks(site);
  for (const auto& entry : plan.nodes) {
    const Site& site = *entry.site;
    if (entry.fresh) {
      discard_memory(site.connection, entry.node.domain);
      site.pool->remove(NodeVolumes(cluster, entry.node).root);
    }
    if (entry.fresh || !entry.mark) define_node(entry);
    if (cluster.autostart != (entry.mark && site.domain(entry.node.domain)->autostart)) {
      set_domain_autostart(site.connection, entry.node.domain, cluster.autostart);
    }
  }
  for (auto& site : sites) {
    if (std::ranges::none_of(plan.nodes, [&](const auto& entry) { return entry.site == &site; })) continue;
    define_filters(site, with_leaving(cluster, plan));
    // On a shared network, a node's request may reach any host's DHCP server.
    std::vector<Reservation> wanted;
    for (const auto& node : cluster.nodes)
      std::ranges::copy(reservations_of(cluster, node), std::back_inserter(wanted));
    for (const auto& network : cluster.networks) update_reservations(site.connection, network.libvirt_name, wanted, {});
  }
}

void Provisioner::upload(const Pool& pool, const std::string& volume, const Path& file) const {
  run_transfer(reporter, volume, "upload", [&](const auto& progress) { pool.upload(volume, file, progress); });
}

void Provisioner::upload_seed(const NodePlan& entry) const {
  if (!entry.node.blank)
    entry.site->pool->write(NodeVolumes(cluster, entry.node).seed, seed_iso(bootstrapper.seed(entry.node)));
}

void Provisioner::make_extra_disks(const NodePlan& entry) const {
  const NodeVolumes volumes(cluster, entry.node);
  const Pool& pool = *entry.site->pool;
  for (std::size_t index = 0; index < volumes.extra.size(); ++index) {
    if (!pool.has_whole(volumes.extra[index])) {
      pool.remove(volumes.extra[index]);
      pool.create_disk(volumes.extra[index], entry.node.disks[index].size);
    }
    if (power_of(entry.site->connection, entry.node.domain) == Power::off)
      pool.grow(volumes.extra[index], entry.node.disks[index].size);
  }
}

void Provisioner::make_node_volumes(const NodePlan& entry, const std::optional<Pool::Backing>& backing) const {
  const NodeVolumes volumes(cluster, entry.node);
  const Pool& pool = *entry.site->pool;
  if (entry.fresh) pool.remove(volumes.console);
  pool.create_empty(volumes.console);
  if (entry.fresh || (!volumes.seed.empty() && !pool.has_whole(volumes.seed))) upload_seed(entry);
  if (entry.fresh || !entry.new_hardware) make_extra_disks(entry);
  if (entry.fresh) pool.create_disk(volumes.root, entry.node.disk, backing);
  if (!entry.fresh && entry.new_hardware && entry.power == Power::off) refit(entry);
}

void Provisioner::make_volumes(const Site& site, const Plan& plan, const Supplies& supplies,
                               const Bakery& bakery) const {
  const Pool& pool = *site.pool;
  std::vector<NodePlan> here = plan.nodes;
  std::erase_if(here, [&](const NodePlan& entry) { return entry.site != &site; });
  std::string payload;
  for (const auto& entry : here) payload = std::max(payload, NodeVolumes(cluster, entry.node).payload);
  // Running nodes keep the file that they have open, and have no more use for it.
  if (supplies.payload && !payload.empty()) upload(pool, payload, *supplies.payload);

  const auto make_all = [&](const std::optional<Pool::Backing>& base, const std::optional<Pool::Backing>& baked) {
    // One at a time: a pool takes no more, and a control plane's disk must exist before any worker's does.
    for (const auto& entry : here) {
      check_cancelled();
      make_node_volumes(entry, entry.node.blank ? std::nullopt : baked && entry.node.in_kubernetes() ? baked : base);
    }
  };
  if (std::ranges::none_of(here, [](const NodePlan& entry) { return entry.fresh && !entry.node.blank; }))
    return make_all({}, {});

  const DiskImage& image = *supplies.image;
  const Pool::Backing base{base_volume(image.sha256, image.format), image.format, image.virtual_size};
  const HostLock lock = lock_shared_volumes(site, pool, reporter);
  if (!pool.has_whole(base.volume)) upload(pool, base.volume, image.path);
  make_all(base, supplies.payload ? bakery.obtain(site, plan, base, *supplies.payload) : std::nullopt);
}

void Provisioner::make_volumes(const Plan& plan, const Supplies& supplies, const Bakery& bakery) const {
  // The first control plane's host goes first, for the same reason that its disk does.
  const Site& first = *plan.nodes.front().site;
  make_volumes(first, plan, supplies, bakery);
  for_each_parallel(sites, [&](const Site& site) {
    if (&site != &first) make_volumes(site, plan, supplies, bakery);
  });
}

void Provisioner::refit(const NodePlan& entry) const {
  // The definition comes last, since it is what tells the next run that this is done. New disks are listed first.
  Owner mark = *entry.mark;
  for (const auto& volume : NodeVolumes(cluster, entry.node).extra) mark.volumes.insert(volume);
  set_domain_owner(entry.site->connection, entry.node.domain, mark);
  entry.site->pool->grow(NodeVolumes(cluster, entry.node).root, entry.node.disk);
  make_extra_disks(entry);
  upload_seed(entry);
  define_node(entry);
}

void Provisioner::remove(const Member& member) const {
  const Site& site = *member.site;
  power_off_domain(site.connection, member.node.domain);
  for (const auto& other : sites) {
    for (const auto& entry : member.owner.reservations)
      update_reservations(other.connection, entry.network, {}, {entry});
  }
  const bool is_last_here = std::ranges::count(cluster.nodes, site.host.name, &Node::host) == 0;
  for (const auto& volume : member.owner.volumes) {
    if (is_last_here || is_volume_of(volume, member.node.domain)) site.pool->remove(volume);
  }
  undefine_domain(site.connection, member.node.domain);
}

void Provisioner::tidy() const {
  const Owner wanted = network_mark(cluster, cluster.networks.front(), "", id);
  for (auto& site : sites) {
    site.look();
    for (const auto& mark : site.marks_of(cluster.name)) {
      for (const auto& volume : mark.volumes) {
        if (!wanted.volumes.contains(volume)) site.pool->remove(volume);
      }
      for (const auto& filter : mark.filters) {
        if (!wanted.filters.contains(filter)) remove_filter(site.connection, filter);
      }
    }
    for (const auto& info : site.networks) {
      if (!belongs_to(info.owner, cluster.name)) continue;
      const auto network = std::ranges::find(cluster.networks, info.name, &Network::libvirt_name);
      if (network == cluster.networks.end()) {
        remove_network(site.connection, info.name);
      } else if (const Owner mark = lifetime.written_into(network_mark(cluster, *network, site.pool->name(), id));
                 mark != *info.owner) {
        set_network_owner(site.connection, info.name, mark);
      }
    }
  }
}

}  // namespace k8slab
