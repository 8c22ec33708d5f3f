#include <fmt/format.h>
#include <rapidcheck.h>

#include "tests/support/support.h"

namespace k8slab {
namespace {

StringMap interfaces_of(int control_planes, const std::vector<int>& workers) {
  std::string text = fmt::format("name: lab\nnodes:\n- {{role: control-plane, count: {}}}\n", control_planes);
  for (const int count : workers) text += fmt::format("- {{role: worker, count: {}}}\n", count);
  StringMap interfaces;
  for (const auto& node : cluster_from(text).nodes)
    interfaces[node.name] = node.address().str() + " " + node.interfaces.at(0).mac.str();
  return interfaces;
}

TEST(Allocation, NodesStayPutWhenGroupsGrowOrAreAppended) {
  EXPECT_TRUE(rc::check([] {
    auto workers = *rc::gen::container<std::vector<int>>(*rc::gen::inRange(1, 4), rc::gen::inRange(0, 25));
    const StringMap before = interfaces_of(1, workers);
    workers[*rc::gen::inRange<std::size_t>(0, workers.size())] += *rc::gen::inRange(0, 25);
    workers.push_back(3);
    const StringMap after = interfaces_of(5, workers);
    for (const auto& entry : before) RC_ASSERT(after.at(entry.first) == entry.second);
  }));
}

TEST(Allocation, FullSubnetGivesEachNodeItsOwnAddress) {
  std::set<std::string> addresses;
  for (const auto& entry : interfaces_of(3, {200, 47})) addresses.insert(split(entry.second, ' ').front());
  EXPECT_EQ(addresses.size(), 250);
}

TEST(Allocation, AddressesOfOthersAreAvoidedAndOursAreKept) {
  const Cidr subnet = *Cidr::parse("192.168.122.0/24");
  const ClusterFile file{"/nonexistent/f", "name: lab\nnetworks: [{existing: default}]"};
  const Mac worker = resolve(file).nodes[1].interfaces[0].mac;
  const Cluster cluster = resolve(
      file, {{"main", {subnet, subnet.base + 1, {subnet.base + 10, subnet.base + 77}, {{worker, subnet.base + 77}}}}});
  EXPECT_EQ(cluster.nodes[0].address().str(), "192.168.122.254");
  EXPECT_EQ(cluster.nodes[1].address().str(), "192.168.122.77");
}

}  // namespace
}  // namespace k8slab
