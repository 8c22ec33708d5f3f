#include "records/records.h"

#include "records/settings.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

const char* const file = R"(name: lab
kubernetes: {version: 1.33.4, vip: 10.17.3.2, cni: none}
networks: [{cidr: 10.17.3.0/24, mode: isolated, mtu: 1400}]
nodes: [{role: control-plane, memory: 3GiB, disks: [1GiB, {name: data, size: 2GiB, mount: /data, bus: scsi}]}])";

TEST(Records, SayWhatTheFileSaid) {
  const Cluster cluster = cluster_from(file);
  const Node& node = cluster.nodes.front();
  const NodeRecord record = node_record(node_mark(cluster, node, Accel::kvm, "pool", "id"));
  EXPECT_EQ(record.guest.name, "lab-cp-0");
  EXPECT_EQ(record.guest.interfaces.front().mac, node.interfaces.front().mac);
  EXPECT_EQ(record.releases.kubernetes, Version::parse("1.33.4"));
  EXPECT_EQ(std::tie(record.memory, record.disk, record.disks), std::tie(node.memory, node.disk, node.disks));
  EXPECT_EQ(std::tuple(record.accel, record.pool, record.has_cni, record.vip),
            std::tuple(Accel::kvm, "pool", false, Ip::parse("10.17.3.2")));

  const Network& network = cluster.networks.front();
  const Network read = network_record(network_mark(cluster, network, "pool", "id"));
  EXPECT_EQ(std::tie(read.mode, read.cidr, read.gateway, read.mtu, read.domain),
            std::tie(network.mode, network.cidr, network.gateway, network.mtu, network.domain));
}

TEST(Records, AreTheSameAfterBeingStored) {
  const Cluster cluster = cluster_from(file);
  Mark node = node_mark(cluster, cluster.nodes.front(), Accel::tcg, "pool", "id");
  node.lifetime = {"2027-01-01T00:00:00Z", std::chrono::hours(6), "runner", true};
  node.clone = {"lab/clean", "lab", Ip::parse("10.17.3.2"), true};
  node.faults = {"unplug", "slow disk"};
  node.is_outside_etcd = node.is_clock_behind = true;
  for (const Mark& mark : {node, network_mark(cluster, cluster.networks.front(), "pool", "id")}) {
    const Mark bare{mark.cluster, mark.id, mark.pool, mark.volumes, mark.filters, mark.reservations};
    EXPECT_EQ(with_facts(bare, facts_of(mark)), mark);
  }
}

}  // namespace

}  // namespace k8slab
