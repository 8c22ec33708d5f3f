#include <fmt/format.h>

#include <random>

#include "core/error.h"
#include "plan/world_test.h"

namespace k8slab {
namespace {

/// What the user has in mind, from which the file is written.
struct Wishes {
  int control_planes = 1;
  int workers = 1;
  int cpus = 1;
  int minor = 31;
  int label = 0;
  bool has_addon = false;
  bool has_playbook = false;
  bool autostart = false;
  Disks disks;

  std::string file() const {
    Strings list;
    for (const auto& disk : disks) {
      list.push_back(fmt::format("{{size: {}GiB{}{}}}", disk.size, disk.name.empty() ? "" : ", name: " + disk.name,
                                 disk.mount.empty() ? "" : ", mount: " + disk.mount));
    }
    return fmt::format(R"(name: lab
autostart: {}
addons: [{}]
playbooks: [{}]
kubernetes: {{version: 1.{}.0, vip: 10.17.3.2}}
networks: [{{cidr: 10.17.3.0/24}}]
nodes:
  - {{role: control-plane, count: {}, cpus: {}}}
  - {{role: worker, count: {}, labels: {{a: b{}}}, disks: [{}]}})",
                       autostart, has_addon ? "local-path" : "", has_playbook ? "{builtin: etcd-backup}" : "", minor,
                       control_planes, cpus, workers, label, join(list, ", "));
  }
};

class Trial {
 public:
  explicit Trial(unsigned seed) : chance_(seed) { world_.up(wishes_.file()); }

  /// Returns whether the edit was accepted.
  bool edit_and_converge() {
    const Wishes earlier_wishes = wishes_;
    const World earlier_world = world_;
    const auto earlier_contents = contents_by_identity(world_.plan(wishes_.file()).cluster);
    for (int edits = 1 + below(3); edits > 0; --edits) edit();
    const bool is_meddled_with = below(3) == 0;
    if (is_meddled_with) meddle();
    Strings rebuild;
    if (below(5) == 0)
      rebuild.push_back(cluster_from(wishes_.file()).nodes.at(below(wishes_.control_planes + wishes_.workers)).name);

    const std::string file = wishes_.file();
    SCOPED_TRACE(file);
    Plan plan;
    try {
      plan = world_.plan(file, rebuild);
    } catch (const Error& error) {
      EXPECT_THAT(error.message, HasSubstr("cannot be made in place"));
      wishes_ = earlier_wishes;
      world_ = earlier_world;
      return false;
    }
    // A plan that was accepted is never refused when it is carried on.
    while (is_interrupted(plan)) plan = world_.plan(file);
    expect_settled(plan.cluster, is_meddled_with ? std::map<std::string, int>() : earlier_contents);
    return true;
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(chance_() % limit); }

  void edit() {
    auto& disks = wishes_.disks;
    const int kind = below(11);
    if (kind == 0) wishes_.control_planes = 1 + below(4);
    if (kind == 1) wishes_.workers = below(4);
    if (kind == 2) wishes_.cpus = 1 + below(3);
    if (kind == 3) wishes_.minor = std::min(wishes_.minor + 1, 35);
    if (kind == 4) wishes_.label = below(3);
    if (kind == 5) (below(2) == 0 ? wishes_.has_addon : wishes_.has_playbook) ^= true;
    if (kind == 6) wishes_.autostart = !wishes_.autostart;
    if (kind == 7 && !disks.empty()) disks.at(below(disks.size())).size += 1;
    if (kind == 8 && !disks.empty()) disks.erase(disks.begin() + below(disks.size()));
    if (kind >= 9 && disks.size() < 4) {
      const int marking = below(3);
      const std::string word = "d" + std::to_string(++last_word_);
      disks.insert(disks.begin() + below(disks.size() + 1),
                   {Bytes{1} + below(2), marking == 0 ? "/" + word : "", marking == 1 ? word : ""});
    }
  }

  void meddle() {
    DomainInfo& domain = world_.host().domains.at(below(world_.host().domains.size()));
    const int kind = below(5);
    if (kind == 0) domain.power = Power::off;
    if (kind == 1) domain.mark->facts["faults"] = "unplug";
    if (kind == 2) world_.lose_volume(root_volume(domain.name));
    if (kind == 3) world_.lose_volume(*std::next(domain.mark->volumes.begin(), below(domain.mark->volumes.size())));
    // etcd keeps a member whose domain is gone and that the file no longer has.
    if (kind == 4 && !guest_of(*domain.mark).is_control_plane()) world_.lose_domain(std::string(domain.name));
  }

  bool is_interrupted(const Plan& plan) {
    try {
      world_.run(plan, below(3) == 0 ? -1 : below(60));
      return false;
    } catch (const World::Interrupted&) {
      return true;
    }
  }

  /// Of the extra disks that have a name or a mount point.
  std::map<std::string, int> contents_by_identity(const Cluster& cluster) {
    std::map<std::string, int> contents;
    for (const auto& node : cluster.nodes) {
      for (const auto& disk : node.disks) {
        if (!(disk.name + disk.mount).empty())
          contents[node.name + " " + disk.name + disk.mount] = world_.contents.at(extra_volume(node.domain, disk.slot));
      }
    }
    return contents;
  }

  void expect_settled(const Cluster& cluster, const std::map<std::string, int>& earlier_contents) {
    EXPECT_THAT(summary_of(world_.plan(wishes_.file())), testing::IsEmpty());
    EXPECT_EQ(world_.etcd.size(), wishes_.control_planes);
    EXPECT_EQ(world_.host().domains.size(), cluster.nodes.size());
    EXPECT_EQ(world_.contents.size(), cluster.nodes.size() + (wishes_.workers * wishes_.disks.size()));
    for (const auto& [identity, content] : contents_by_identity(cluster)) {
      if (earlier_contents.contains(identity)) {
        EXPECT_EQ(content, earlier_contents.at(identity)) << identity;
      }
    }
  }

  std::mt19937 chance_;
  Wishes wishes_;
  World world_;
  int last_word_ = 0;
};

TEST(Plan, RandomEditsWithRandomInterruptionsConvergeAndLoseNothingUnannounced) {
  const unsigned seeds = parse_unsigned(environment("SEEDS").value_or("")).value_or(60);
  constexpr int rounds = 10;
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Trial trial(seed);
    for (int round = 0; round < rounds && !HasFailure(); ++round) accepted += trial.edit_and_converge() ? 1 : 0;
  }
  EXPECT_GT(accepted, seeds * rounds / 2);
}

}  // namespace

}  // namespace k8slab
