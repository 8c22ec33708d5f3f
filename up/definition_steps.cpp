#include <algorithm>

#include "access/user_configs.h"
#include "bootstrap/notes.h"
#include "clones/folder.h"
#include "core/log.h"
#include "records/settings.h"
#include "snapshots/passwords.h"
#include "state/layers.h"
#include "up/provisioner.h"
#include "virt/domain_xml.h"
#include "virt/filters.h"
#include "virt/network_xml.h"
#include "virt/volume_names.h"

namespace k8slab {

void Provisioner::operator()(const step::SaveKeys& /*step*/) const {
  const ClusterFolder& folder = site.folder;
  if (means.write_pins) means.write_pins();
  if (std::filesystem::exists(folder.path()) && folder.id() != means.id) forget_cluster(folder, reporter);
  if (plan.is_a_clone) {
    save_clone_folder(folder, site.hypervisors.front().host, Origin(marks_of(site.hypervisors, site.name())).nodes,
                      means.secrets, describe(cluster));
  } else {
    folder.save(means.id, cluster, means.secrets, *means.bootstrapper);
  }
  log_to_file(folder.path() / "k8slab.log");
}

void Provisioner::operator()(const step::ForgetWork& step) const {
  Journal journal = site.folder.journal();
  if (step.everything) {
    for (const auto& section : notes::all) journal.clear(section);
  }
  note_passwords(journal, cluster, step.everything);
  if (step.settings) journal.set(notes::cluster, "settings", nullptr);
  if (step.node_settings) journal.set(notes::cluster, "node settings", "");
  for (const auto& key : step.manifests) journal.set(notes::applied, key, nullptr);
  for (const auto& key : step.playbooks) journal.set(notes::played, key, nullptr);
}

Mark Provisioner::network_mark_of(const Network& network, const Hypervisor& hypervisor) const {
  Mark mark = network_mark(cluster, network, hypervisor.pool->name(), means.id);
  mark.lifetime = means.lifetime;
  return mark;
}

void Provisioner::operator()(const step::DefineNetwork& step) const {
  const Hypervisor& hypervisor = hypervisor_named(site.hypervisors, step.host);
  const Network& network = cluster.network(step.network);
  const auto* info = hypervisor.network(network.libvirt_name);
  if (network.mode != NetworkMode::existing) {
    Mark mark = network_mark_of(network, hypervisor);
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

void Provisioner::define_node(const Node& node, const std::function<void(Mark&, const std::optional<Mark>&)>& adjust,
                              const std::optional<DirectBoot>& boot) const {
  const Hypervisor& hypervisor = hypervisor_of(node);
  const Pool& pool = *hypervisor.pool;
  Mark mark = node_mark(cluster, node, hypervisor.platform.accel(), pool.name(), means.id);
  mark.lifetime = means.lifetime;
  const DomainInfo domain = describe_domain(hypervisor.connection, node.domain).value_or(DomainInfo());
  const auto& present = domain.mark;
  if (present) {
    // What it no longer uses must still be found.
    std::ranges::copy_if(present->volumes, std::inserter(mark.volumes, mark.volumes.end()),
                         [&](const auto& volume) { return pool.has(volume); });
    mark.filters.insert(present->filters.begin(), present->filters.end());
  }
  adjust(mark, present);
  define_domain(hypervisor.connection, node.domain,
                domain_xml(cluster, node, hypervisor.platform, pool.folder(), mark, boot ? boot : domain.boot));
  // What a running domain is asked for is its own copy.
  if (domain.power != Power::off) set_domain_mark(hypervisor.connection, node.domain, mark);
}

void Provisioner::operator()(const step::DefineNode& step) const {
  const Node& node = cluster.node(step.node);
  const Connection& connection = hypervisor_of(node).connection;
  discard_memory(connection, node.domain);
  hypervisor_of(node).pool->remove(root_volume(node.domain));
  const auto earlier = describe_domain(connection, node.domain);
  // Only undefining takes away a TPM's state and the firmware's variables.
  const bool starts_afresh =
      earlier && (node.vm.has_secure_boot || node_record(earlier->mark.value()).has_secure_state);
  if (starts_afresh) undefine_domain(connection, node.domain);
  define_node(node, [&](Mark& mark, const auto& /*present*/) {
    mark.is_outside_etcd = step.is_outside_etcd;
    note_what_is_due(node, {}, mark);
  });
  if (starts_afresh) set_domain_autostart(connection, node.domain, earlier->autostart);
}

void Provisioner::operator()(const step::SetAutostart& step) const {
  const Node& node = cluster.node(step.node);
  const Hypervisor& hypervisor = hypervisor_of(node);
  set_domain_autostart(hypervisor.connection, node.domain, cluster.autostart);
  if (!plan.is_a_clone) return;
  // No step defines a clone's networks.
  for (const auto& network : hypervisor.networks) {
    if (belongs_to(network.mark, site.name()))
      set_network_autostart(hypervisor.connection, network.name, cluster.autostart);
  }
}

void Provisioner::operator()(const step::NameDisks& step) const {
  const Node& node = cluster.node(step.node);
  edit_domain_mark(hypervisor_of(node).connection, node.domain,
                   [&](Mark& mark) { mark.note(disk_name_settings(node.disks)); });
}

void Provisioner::operator()(const step::AdmitNodes& step) const {
  const Connection& connection = hypervisor_named(site.hypervisors, step.host).connection;
  // A new interface gets its entry now, and its node a new definition only later.
  for (const auto& node : cluster.nodes) {
    const auto entries = reservations_of(cluster, node);
    const DomainInfo* domain = hypervisor_of(node).domain(node.domain);
    if (domain != nullptr && domain->mark->reservations.size() < entries.size())
      edit_domain_mark(hypervisor_of(node).connection, node.domain, [&](Mark& mark) { mark.reservations = entries; });
  }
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
    edit_domain_mark(voter.connection(), voter.domain, [&](Mark& mark) { mark.is_outside_etcd = !step.may_vote; });
  }
}

void Provisioner::operator()(const step::Tidy& /*step*/) const {
  const Mark wanted = network_mark(cluster, cluster.networks.front(), "", means.id);
  for (auto& hypervisor : site.hypervisors) {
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
      } else if (const Mark mark = network_mark_of(*network, hypervisor); mark != *info.mark) {
        set_network_mark(hypervisor.connection, info.name, mark);
      }
    }
  }
}

}  // namespace k8slab
