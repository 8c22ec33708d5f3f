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
  int build = 0;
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
runtime: {{from: [{}]}}
kubernetes: {{version: 1.{}.0, vip: 10.17.3.2}}
networks: [{{cidr: 10.17.3.0/24}}]
nodes:
  - {{role: control-plane, count: {}, cpus: {}}}
  - {{role: worker, count: {}, labels: {{a: b{}}}, disks: [{}]}})",
                       autostart, has_addon ? "local-path" : "", has_playbook ? "{builtin: etcd-backup}" : "",
                       build == 0 ? "" : fmt::format("'https://a.test/{}/runc'", build), minor, control_planes, cpus,
                       workers, label, join(list, ", "));
  }
};

/// The model behind the real executor, with a user who may say no and a host that may fail a check or a download.
class ModelSite : public Site {
 public:
  ModelSite(World& world, std::function<Plan()> make, int failing_call)
      : world_(world), make_(std::move(make)), calls_left_(failing_call) {}

  void lock() override {}
  const Plan& plan() override { return plan_ = make_(); }
  void check() override { fail_in_turn("the pool is short"); }
  void fetch() override { fail_in_turn("a download failed"); }
  void begin_claiming() override { is_claiming_ = true; }
  void end_claiming() override { is_claiming_ = false; }

  void run(const PlanStep& step) override {
    EXPECT_TRUE(is_claiming_ || !(step.is<step::DefineNode>() || step.is<step::DefineSaved>()));
    EXPECT_TRUE(!is_claiming_ || !(step.is<step::MakeDisks>() || step.is<step::AwaitReady>()));
    EXPECT_EQ(losses_in(plan_), agreed_);
    world_.run(plan_, step);
  }

  void confirm(const Strings& losses) {
    fail_in_turn("not confirmed");
    agreed_ = losses;
  }

 private:
  void fail_in_turn(const char* message) {
    if (calls_left_-- == 0) throw Error(message);
  }

  World& world_;
  std::function<Plan()> make_;
  int calls_left_;
  Plan plan_;
  Strings agreed_;
  bool is_claiming_ = false;
};

class Trial {
 public:
  explicit Trial(unsigned seed) : chance_(seed) { world_.up(wishes_.file()); }

  /// Returns whether the goal was accepted.
  bool play_a_round() {
    const int kind = below(10);
    if (kind == 0 || !world_.saved) {
      world_.save(wishes_.file());
      saved_wishes_ = wishes_;
    }
    if (kind == 1) return restore_without_a_file();
    if (kind == 2) return edit_and_converge(OwnSnapshot{"clean"});
    if (kind == 3) return stop_and_start();
    if (kind == 4) return clone();
    if (kind == 5) return miss_and_hit();
    return edit_and_converge(AsItIs());
  }

 private:
  bool edit_and_converge(const Start& start) {
    const Wishes earlier_wishes = wishes_;
    const World earlier_world = world_;
    const bool restores = std::holds_alternative<OwnSnapshot>(start);
    const auto earlier_contents = contents_by_identity(*world_.plan(wishes_.file()).cluster);
    for (int edits = 1 + below(3); edits > 0; --edits) edit();
    const bool is_meddled_with = !restores && below(3) == 0;
    if (is_meddled_with) meddle();
    Strings rebuild;
    if (below(5) == 0)
      rebuild.push_back(cluster_from(wishes_.file()).nodes.at(below(wishes_.control_planes + wishes_.workers)).name);

    const std::string file = wishes_.file();
    SCOPED_TRACE(file);
    try {
      world_.plan(file, rebuild, start);
    } catch (const Error& error) {
      EXPECT_THAT(error.message, HasSubstr("cannot be made in place"));
      wishes_ = earlier_wishes;
      world_ = earlier_world;
      return false;
    }
    // A goal that was accepted is never refused when it is carried on.
    converge(world_, file, rebuild, start);
    expect_settled(*world_.plan(file).cluster,
                   is_meddled_with || restores ? std::map<std::string, int>() : earlier_contents);
    return true;
  }

  bool restore_without_a_file() {
    converge(world_, "", {}, OwnSnapshot{"clean"});
    EXPECT_EQ(world_.inside.contents, world_.saved->inside.contents);
    EXPECT_THAT(world_.late, testing::IsEmpty());
    // A restore leaves `autostart` as it is, which for a node that has come back is off.
    wishes_ = saved_wishes_;
    for (const auto& change : changes_of(world_.plan(wishes_.file()))) EXPECT_EQ(change.detail, "autostart");
    converge(world_, wishes_.file(), {}, AsItIs());
    return true;
  }

  bool stop_and_start() {
    const auto before = world_.inside;
    for (auto& domain : world_.host().domains) {
      const int kind = below(3);
      if (kind == 0) domain.power = Power::off;
      if (kind == 1) world_.pause(domain.name);
    }
    converge(world_, "", {}, AsItIs());
    EXPECT_EQ(world_.inside, before);
    expect_settled(*world_.plan(wishes_.file()).cluster, {});
    return true;
  }

  /// In place of the clone before it, if there is one.
  bool clone() {
    Wishes wishes = saved_wishes_;
    wishes.label = below(3);
    wishes.build = below(3);
    wishes.has_addon = below(2) == 0;
    const bool has_file = below(2) == 0;
    clone_.saved = world_.saved;
    converge(clone_, has_file ? wishes.file() : "", {}, CloneOf{"lab", "clean"});
    if (!has_file) converge(clone_, wishes.file(), {}, AsItIs());
    EXPECT_THAT(summary_of(clone_.plan(wishes.file())), testing::IsEmpty());
    EXPECT_THAT(clone_.late, testing::IsEmpty());
    EXPECT_EQ(clone_.inside.contents.size(), clone_.saved->inside.contents.size());
    for (const auto& [disk, content] : clone_.saved->inside.contents)
      EXPECT_EQ(clone_.inside.contents.at(renamed(disk, "lab", "try")), content);
    return true;
  }

  bool miss_and_hit() {
    World missing;
    missing.fills_cache = true;
    missing.up(wishes_.file());
    missing.fills_cache = false;
    World hitting;
    hitting.saved = missing.saved;
    hitting.run(hitting.plan(wishes_.file(), {}, Cached{"entry", "clean"}));
    EXPECT_EQ(hitting.inside, missing.inside);
    EXPECT_THAT(summary_of(hitting.plan(wishes_.file())), testing::IsEmpty());
    EXPECT_EQ(nlohmann::json(hitting.observed.journal), nlohmann::json(missing.observed.journal));
    return true;
  }

  /// Runs the command again and again, until no mishap is in its way.
  void converge(World& world, const std::string& file, Strings rebuild, const Start& start) {
    while (!testing::Test::HasFailure()) {
      const int mishap = below(6);
      world.interrupt_at(mishap < 2 ? below(60) : -1);
      world.writes_left = mishap == 2 ? below(12) : -1;
      ModelSite site(world, [&] { return world.plan(file, rebuild, start); }, mishap == 3 ? below(5) : -1);
      const std::string before = world.state();
      SilentReporter reporter;
      Phases phases(reporter);
      Reached reached{};
      try {
        return execute(site, [&](const Strings& losses) { site.confirm(losses); }, phases, reached);
      } catch (const World::Interrupted&) {
        EXPECT_NE(reached, Reached::nothing_changed);
      } catch (const Error& error) {
        EXPECT_TRUE(mishap == 2 || mishap == 3) << error.message;
        EXPECT_EQ(contains(error.hint, "Nothing was changed"), reached == Reached::nothing_changed);
      }
      if (reached == Reached::nothing_changed) {
        EXPECT_EQ(world.state(), before);
      } else if (std::holds_alternative<AsItIs>(start)) {
        rebuild.clear();
      }
    }
  }

  int below(std::size_t limit) { return static_cast<int>(chance_() % limit); }

  void edit() {
    auto& disks = wishes_.disks;
    const int kind = below(11);
    if (kind == 0) wishes_.control_planes = 1 + below(4);
    if (kind == 1) wishes_.workers = below(4);
    if (kind == 2) wishes_.cpus = 1 + below(3);
    if (kind == 3) wishes_.minor = std::min(wishes_.minor + 1, 35);
    if (kind == 4) (below(2) == 0 ? wishes_.label : wishes_.build) = below(3);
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
    const int kind = below(6);
    if (kind == 0) domain.power = Power::off;
    if (kind == 5) world_.pause(domain.name);
    if (kind == 1) domain.mark->faults = {"unplug"};
    if (kind == 2) world_.lose_volume(root_volume(domain.name));
    if (kind == 3) world_.lose_volume(*std::next(domain.mark->volumes.begin(), below(domain.mark->volumes.size())));
    // etcd keeps a member whose domain is gone and that the file no longer has.
    if (kind == 4 && !guest_of(*domain.mark).is_control_plane()) world_.lose_domain(std::string(domain.name));
  }

  /// Of the extra disks that have a name or a mount point.
  std::map<std::string, int> contents_by_identity(const Cluster& cluster) {
    std::map<std::string, int> contents;
    for (const auto& node : cluster.nodes) {
      for (const auto& disk : node.disks) {
        if (!(disk.name + disk.mount).empty())
          contents[node.name + " " + disk.name + disk.mount] =
              world_.inside.contents.at(extra_volume(node.domain, disk.slot));
      }
    }
    return contents;
  }

  void expect_settled(const Cluster& cluster, const std::map<std::string, int>& earlier_contents) {
    EXPECT_THAT(summary_of(world_.plan(wishes_.file())), testing::IsEmpty());
    EXPECT_THAT(world_.late, testing::IsEmpty());
    EXPECT_EQ(world_.inside.etcd.size(), wishes_.control_planes);
    EXPECT_EQ(world_.host().domains.size(), cluster.nodes.size());
    EXPECT_EQ(world_.inside.contents.size(), cluster.nodes.size() + (wishes_.workers * wishes_.disks.size()));
    for (const auto& [identity, content] : contents_by_identity(cluster)) {
      if (earlier_contents.contains(identity)) {
        EXPECT_EQ(content, earlier_contents.at(identity)) << identity;
      }
    }
  }

  std::mt19937 chance_;
  Wishes wishes_;
  Wishes saved_wishes_;
  World world_;
  World clone_{"try"};
  int last_word_ = 0;
};

TEST(Plan, RandomGoalsWithRandomMishapsConvergeAndLoseNothingUnannounced) {
  const unsigned seeds = parse_unsigned(environment("SEEDS").value_or("")).value_or(60);
  constexpr int rounds = 10;
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Trial trial(seed);
    for (int round = 0; round < rounds && !HasFailure(); ++round) accepted += trial.play_a_round() ? 1 : 0;
  }
  EXPECT_GT(accepted, seeds * rounds / 2);
}

}  // namespace

}  // namespace k8slab
