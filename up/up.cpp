#include "up/up.h"

#include <algorithm>

#include "cluster/lock_file.h"
#include "core/digest.h"
#include "core/folders.h"
#include "nodes/context.h"
#include "playbooks/ansible.h"
#include "up/keys.h"
#include "up/observe.h"
#include "up/preflight.h"
#include "up/pull.h"
#include "up/rollout.h"
#include "up/up_clone.h"

namespace k8slab {
namespace {

/// One run of `up`: the state that its stages hand on.
class Run {
 public:
  Run(const ClusterFile& file, const UpOptions& options, Reporter& reporter)
      : file_(file),
        options_(options),
        reporter_(reporter),
        plan_{resolve(file)},
        folder_(cluster_.name),
        phases_(reporter) {}

  UpResult plan() {
    connect();
    check();
    return result();
  }

  UpResult up() {
    // Nothing of the cluster changes before all is checked, agreed to and downloaded.
    phases_.run("check", [&] {
      connect();
      lock_.emplace(folder_, hypervisors_, reporter_);
      check();
    });
    const Strings agreed = losses_in(result().changes);
    if (!agreed.empty()) options_.confirm(agreed);
    Fetcher fetcher(Cache(cache_folder()), cluster_, hypervisors_.front().platform.arch, reporter_);
    phases_.run("download", [&] {
      if (options_.write_lock) fetcher.look_afresh();
      download(fetcher);
      if (options_.write_lock) pin_downloads(fetcher);
    });
    if (restore_) restore_->run(options_.timeout, reporter_);

    const Provisioner provisioner{cluster_,       id_,       hypervisors_,    folder_,    secrets_,
                                  bootstrapper(), supplies_, fetcher.cache(), lifetime(), deadlines(),
                                  reporter_};
    phases_.run("define", [&] {
      for (auto& hypervisor : hypervisors_) hypervisor.pool->activate();
      const HypervisorLock lock = lock_addresses(hypervisors_);
      plan_again(agreed, fetcher);
      for (const auto& step : plan_.definitions) provisioner.run(step);
    });
    phases_.run("volumes", [&] {
      for (const auto& step : plan_.volumes) provisioner.run(step);
    });

    for (auto& hypervisor : hypervisors_) hypervisor.look();
    Journal journal = folder_.journal();
    const KubeClient api(cluster_.api_url(), api_router().reach(cluster_.api_address(), api_port),
                         bootstrapper().admin(), deadlines()(std::chrono::minutes(1)));
    const Context context =
        make_context(instances_of(hypervisors_, cluster_.name), api, reporter_, phases_, journal, deadlines());
    const Rollout rollout{context, cluster_, provisioner, bootstrapper(), fetcher};
    for (const auto& step : plan_.rollout) rollout.run(step);
    return result();
  }

 private:
  void connect() {
    for (const auto& warning : cluster_.warnings) reporter_.warn(warning);
    hypervisors_ = connect_to(cluster_.hosts);
  }

  void check() {
    inspect_hypervisors(hypervisors_);
    const bool has_kvm = std::ranges::all_of(hypervisors_, [](const Hypervisor& it) { return it.platform.kvm; });
    tuning_ = choose_tuning(cluster_, has_kvm ? Accel::kvm : Accel::tcg);
    const auto id = existing_id(cluster_, hypervisors_, folder_);
    is_new_ = !id;
    id_ = id.value_or(random_digits(16));
    if (!is_new_ && !options_.runner.empty())
      throw Error("a cluster named " + cluster_.name + " was made meanwhile",
                  "Give this one another name with --name.");
    if (!is_new_) secrets_ = folder_.secrets();
    if (!options_.snapshot.empty()) {
      restore_.emplace(present_.emplace(Target{cluster_.name, cluster_.hosts}), options_.snapshot);
      restore_changes_ = {{"restore", "snapshot " + options_.snapshot}};
      for (const auto& lost : restore_->losses())
        restore_changes_.push_back({"remove", lost.guest.name, "the snapshot lacks it", true});
    }

    Situation situation =
        restore_ ? foresee(file_, hypervisors_, folder_, *restore_) : observe(file_, hypervisors_, folder_);
    make_plan_for(situation);
    if (!restore_ && !plan_.all<step::Reconfigure>().empty()) {
      situation.observed.reboots = ask_about_reboots(plan_, bootstrapper(), hypervisors_);
      make_plan_for(situation);
    }
    for (const auto& warning : check_hosts(hypervisors_, plan_)) reporter_.warn(warning);
    if (!is_new_) bootstrapper();
    if (!plan_.all<step::RunPlaybook>().empty()) expect_ansible();
    const auto is_emulated_unasked = [](const Hypervisor& it) {
      return !it.platform.kvm && it.host.accel == Accel::automatic;
    };
    if (!plan_.fresh_nodes().empty() && std::ranges::any_of(hypervisors_, is_emulated_unasked)) {
      reporter_.warn(
          "KVM is not available, so guests are emulated: expect minutes instead of seconds. Timeouts are five times as "
          "long");
    }
  }

  void make_plan_for(const Situation& situation) {
    plan_ = make_plan(situation.cluster, situation.observed, options_.rebuild);
  }

  void download(Fetcher& fetcher) {
    supplies_.fetch(plan_, bootstrapper(), fetcher);
    if (supplies_.image)
      check_disks(hypervisors_, plan_, *supplies_.image,
                  supplies_.payload ? std::filesystem::file_size(*supplies_.payload) : 0);
  }

  void pin_downloads(Fetcher& fetcher) const {
    Lock lock{cluster_.versions};
    for (const auto& download : pull_everything(cluster_, fetcher).bundle.downloads)
      lock.digests[download.name] = download.sha256;
    lock.urls = fetcher.lasting_urls(cluster_);
    write_lock(file_.path, lock);
  }

  /// Another cluster may have taken the subnet during the download, and a stopped pool shows its volumes only now.
  void plan_again(const Strings& agreed, Fetcher& fetcher) {
    for (auto& hypervisor : hypervisors_) hypervisor.look();
    make_plan_for(observe(file_, hypervisors_, folder_));
    check_hosts(hypervisors_, plan_);
    for (const auto& loss : losses_in(changes_of(plan_))) {
      if (std::ranges::count(agreed, loss) > 0) continue;
      throw Error("the cluster's volumes are not as they seemed, perhaps because their pool was stopped",
                  "`k8slab plan` shows what `k8slab up` will do now.");
    }
    download(fetcher);
  }

  /// Makes the keys that are lacking, where that locks nobody out.
  Bootstrapper& bootstrapper() {
    if (bootstrapper_) return *bootstrapper_;
    const Secrets stored = secrets_;
    bootstrapper_ = make_bootstrapper(cluster_, secrets_, tuning_);
    expect_no_new_keys(stored, secrets_, plan_);
    return *bootstrapper_;
  }

  Lifetime lifetime() const {
    return is_new_ ? Lifetime::starting_now(cluster_.ttl, options_.runner)
                   : Lifetime::renewed(cluster_.ttl, hypervisors_, cluster_.name);
  }

  Router& api_router() { return hypervisor_named(hypervisors_, cluster_.first_control_plane().host).router; }
  Deadlines deadlines() const { return {tuning_.deadline_factor, options_.timeout}; }

  UpResult result() {
    Changes changes = restore_changes_;
    std::ranges::move(changes_of(plan_), std::back_inserter(changes));
    return {describe(cluster_), changes, phases_.timings(), !api_router().jump_for(cluster_.api_address()).empty()};
  }

  const ClusterFile& file_;
  const UpOptions& options_;
  Reporter& reporter_;
  Plan plan_;
  const Cluster& cluster_ = plan_.cluster;
  ClusterFolder folder_;
  Phases phases_;
  Hypervisors hypervisors_;
  std::optional<ClusterLock> lock_;
  Tuning tuning_;
  bool is_new_ = false;
  std::string id_;
  Secrets secrets_;
  std::unique_ptr<Bootstrapper> bootstrapper_;
  Supplies supplies_;
  /// These three are for --from.
  std::optional<ExistingCluster> present_;
  std::optional<Restore> restore_;
  Changes restore_changes_;
};

}  // namespace

UpResult up(const ClusterFile& file, const UpOptions& options, Reporter& reporter) {
  if (const auto clone = find_clone(file)) return up_clone(file, *clone, options, reporter);
  return Run(file, options, reporter).up();
}

UpResult plan_up(const ClusterFile& file, const UpOptions& options, Reporter& reporter) {
  if (const auto clone = find_clone(file)) return plan_up_clone(file, *clone, options);
  return Run(file, options, reporter).plan();
}

}  // namespace k8slab
