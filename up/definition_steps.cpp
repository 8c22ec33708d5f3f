#include <algorithm>

#include "bootstrap/notes.h"
#include "core/log.h"
#include "core/tasks.h"
#include "nodes/faults.h"
#include "plan/disks.h"
#include "plan/marks.h"
#include "state/layers.h"
#include "state/user_configs.h"
#include "up/provisioner.h"
#include "virt/domain_xml.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {

void Provisioner::run(const HostStep& step) const {
  check_cancelled();
  std::visit(*this, step);
}

Instance Provisioner::instance(const std::string& guest) const {
  for (auto& instance : instances()) {
    const auto info =
        instance.guest.name == guest ? describe_domain(instance.connection(), instance.domain) : std::nullopt;
    if (info && info->mark) return {instance.guest, instance.domain, instance.hypervisor, info->power, *info->mark};
  }
  throw Error("the domain of " + guest + " was removed meanwhile", "Run the command again to carry on.");
}

void Provisioner::operator()(const step::SaveKeys& /*step*/) const {
  if (std::filesystem::exists(folder.path()) && folder.id() != id) forget_cluster(folder, reporter);
  folder.save(id, cluster, secrets, bootstrapper);
  log_to_file(folder.path() / "k8slab.log");
}

void Provisioner::operator()(const step::ForgetWork& step) const {
  Journal journal = folder.journal();
  for (const auto& section : step.everything ? notes::all : Strings()) journal.clear(section);
  if (step.settings) journal.set(notes::cluster, "settings", nullptr);
  if (step.node_settings) journal.set(notes::cluster, "node settings", "");
  for (const auto& key : step.manifests) journal.set(notes::applied, key, nullptr);
  for (const auto& key : step.playbooks) journal.set(notes::played, key, nullptr);
}

void Provisioner::operator()(const step::Heal& step) const {
  heal(instance(step.node));
}

void Provisioner::operator()(const step::SetLifetime& /*step*/) const {
  lifetime.apply(hypervisors, folder.cluster());
}

void Provisioner::operator()(const step::DefineNetwork& step) const {
  const Hypervisor& hypervisor = hypervisor_named(hypervisors, step.host);
  const Network& network = cluster.network(step.network);
  const auto* info = hypervisor.network(network.libvirt_name);
  if (network.mode != NetworkMode::existing) {
    Mark mark = lifetime.written_into(network_mark(cluster, network, hypervisor.pool->name(), id));
    if (step.is_new) {
      define_network(hypervisor.connection, network.libvirt_name, network_xml(cluster, network, mark));
    } else {
      mark.volumes.insert(info->mark->volumes.begin(), info->mark->volumes.end());
      mark.filters.insert(info->mark->filters.begin(), info->mark->filters.end());
      if (mark != *info->mark) set_network_mark(hypervisor.connection, info->name, mark);
    }
    if (cluster.autostart != (!step.is_new && info->autostart))
      set_network_autostart(hypervisor.connection, network.libvirt_name, cluster.autostart);
  }
  start_network(hypervisor.connection, network.libvirt_name);
}

void Provisioner::define_node(const Node& node,
                              const std::function<void(Mark&, const std::optional<Mark>&)>& adjust) const {
  const Hypervisor& hypervisor = hypervisor_of(node);
  const Pool& pool = *hypervisor.pool;
  Mark mark = lifetime.written_into(node_mark(cluster, node, hypervisor.platform, pool.name(), id));
  const auto present = describe_domain(hypervisor.connection, node.domain).value_or(DomainInfo()).mark;
  if (present) {
    // What it no longer uses must still be found.
    std::ranges::copy_if(present->volumes, std::inserter(mark.volumes, mark.volumes.end()),
                         [&](const auto& volume) { return pool.has(volume); });
    mark.filters.insert(present->filters.begin(), present->filters.end());
  }
  adjust(mark, present);
  std::erase_if(mark.facts, [](const auto& fact) { return fact.second.empty(); });
  define_domain(hypervisor.connection, node.domain,
                domain_xml(cluster, node, hypervisor.platform, pool.folder(), mark));
}

void Provisioner::operator()(const step::DefineNode& step) const {
  const Node& node = cluster.node(step.node);
  discard_memory(hypervisor_of(node).connection, node.domain);
  hypervisor_of(node).pool->remove(root_volume(node.domain));
  define_node(node, [&](Mark& mark, const auto& /*present*/) {
    mark.facts[outside_etcd_fact] = step.is_outside_etcd ? "true" : "";
  });
}

void Provisioner::operator()(const step::SetAutostart& step) const {
  const Node& node = cluster.node(step.node);
  set_domain_autostart(hypervisor_of(node).connection, node.domain, cluster.autostart);
}

void Provisioner::operator()(const step::NameDisks& step) const {
  const Node& node = cluster.node(step.node);
  edit_domain_mark(hypervisor_of(node).connection, node.domain,
                   [&](Mark& mark) { mark.facts["disks.names"] = disk_names(node.disks); });
}

void Provisioner::operator()(const step::AdmitNodes& step) const {
  const Connection& connection = hypervisor_named(hypervisors, step.host).connection;
  Cluster with_leaving = cluster;
  for (const auto& guest : step.leaving) with_leaving.nodes.push_back({guest});
  // On a shared network, a node's request may reach any host's DHCP server.
  const auto wanted = reservations_of(cluster);
  for (const auto& network : cluster.networks) {
    if (network.allow) define_filter(connection, filter_name(cluster, network), filter_xml(with_leaving, network));
    update_reservations(connection, network.libvirt_name, wanted, {});
  }
}

void Provisioner::operator()(const step::NoteVoters& step) const {
  for (const auto& name : step.nodes) {
    const Instance voter = instance(name);
    edit_domain_mark(voter.connection(), voter.domain,
                     [&](Mark& mark) { mark.facts[outside_etcd_fact] = step.may_vote ? "" : "true"; });
  }
}

void Provisioner::operator()(const step::Tidy& /*step*/) const {
  const Mark wanted = network_mark(cluster, cluster.networks.front(), "", id);
  for (auto& hypervisor : hypervisors) {
    hypervisor.look();
    const Pool& pool = *hypervisor.pool;
    for (const auto& volume : hypervisor.volumes_of(cluster.name)) {
      if (!wanted.volumes.contains(volume) && !(is_disk(volume) && pool.has_whole(volume))) pool.remove(volume);
    }
    remove_unused_layers(hypervisor.connection, pool);
    for (const auto& mark : hypervisor.marks_of(cluster.name)) {
      for (const auto& filter : mark.filters) {
        if (!wanted.filters.contains(filter)) remove_filter(hypervisor.connection, filter);
      }
    }
    for (const auto& info : hypervisor.networks) {
      if (!belongs_to(info.mark, cluster.name)) continue;
      const auto network = std::ranges::find(cluster.networks, info.name, &Network::libvirt_name);
      if (network == cluster.networks.end()) {
        remove_network(hypervisor.connection, info.name);
      } else if (const Mark mark = lifetime.written_into(network_mark(cluster, *network, pool.name(), id));
                 mark != *info.mark) {
        set_network_mark(hypervisor.connection, info.name, mark);
      }
    }
  }
}

}  // namespace k8slab
