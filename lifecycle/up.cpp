#include "lifecycle/up.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/lock_file.h"
#include "core/digest.h"
#include "core/folders.h"
#include "core/host_lock.h"
#include "core/log.h"
#include "core/tasks.h"
#include "lifecycle/cluster_folder.h"
#include "lifecycle/extras.h"
#include "lifecycle/faults.h"
#include "lifecycle/node_access.h"
#include "lifecycle/preflight.h"
#include "lifecycle/rollout.h"
#include "lifecycle/survey.h"
#include "lifecycle/user_configs.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

/// One run of `up`: the state that its steps hand on.
class Run {
 public:
  Run(const ClusterFile& file, const UpOptions& options, Reporter& reporter)
      : file_(file),
        options_(options),
        reporter_(reporter),
        cluster_(resolve(file)),
        folder_(cluster_.name),
        phases_(reporter) {}

  UpResult plan() {
    check();
    return result();
  }

  UpResult up() {
    const FileLock lock = folder_.lock(reporter_);
    phases_.run("check", [&] { check(); });
    if (std::ranges::any_of(changes_, &Change::destroys_data)) options_.confirm(changes_);

    Secrets secrets = is_new_ ? Secrets() : folder_.secrets();
    const auto bootstrapper = make_bootstrapper(cluster_, secrets, tuning_);
    Fetcher fetcher(Cache(cache_folder()), cluster_, sites_.front().platform.arch, reporter_);
    phases_.run("download", [&] { download(*bootstrapper, fetcher); });

    const Provisioner provisioner{cluster_, id_, sites_, *bootstrapper, lifetime(), reporter_};
    phases_.run("define", [&] { define(provisioner, secrets); });
    phases_.run("volumes",
                [&] { provisioner.make_volumes(plan_, supplies_, {cluster_, *bootstrapper, deadlines(), reporter_}); });

    Journal journal = folder_.journal();
    const KubeClient api(cluster_.api_url(), api_site().router.reach(cluster_.api_address(), api_port),
                         bootstrapper->admin(), deadlines()(std::chrono::minutes(1)));
    const Context context = make_context(sites_, api, reporter_, phases_, journal, deadlines());
    Rollout{context, cluster_, plan_, supplies_, provisioner, *bootstrapper, fetcher, *extras_}.run();
    return result();
  }

 private:
  Site& api_site() { return site_of(sites_, cluster_.first_control_plane()); }

  Deadlines deadlines() const { return {tuning_.deadline_factor, options_.timeout}; }

  Lifetime lifetime() const {
    const auto end = [](Duration ttl) { return format_time(std::time(nullptr) + ttl.count() / 1000); };
    // The command of a `k8slab run` may itself call `up`.
    const bool is_in_a_run = !is_new_ && !HostLock(runner_lock(cluster_.name), std::try_to_lock).is_held();
    return {cluster_.ttl ? end(*cluster_.ttl) : "",
            is_in_a_run ? Lifetime::of(sites_, cluster_.name).runner : options_.runner};
  }

  UpResult result() {
    return {cluster_, changes_, phases_, !api_site().router.jump_for(cluster_.api_address()).empty()};
  }

  /// The folder's keys must be those of the cluster that libvirt has, if it has one.
  void match_folder() {
    const auto record = folder_.record();
    std::set<std::string> ids;
    for (const auto& mark : marks_of(sites_, cluster_.name)) ids.insert(mark.id);
    is_new_ = ids.empty();
    id_ = is_new_ ? sha256(random_bytes(16)).substr(0, 16) : *ids.begin();
    const std::string hint =
        fmt::format("Remove it with `k8slab down {}`, or run this file as another cluster with --name.", cluster_.name);
    if (!is_new_ && !options_.runner.empty())
      throw Error("a cluster named " + cluster_.name + " was made meanwhile", hint);
    if (!is_new_ && (!record || record->id != id_)) {
      throw Error(
          fmt::format("a cluster named {} exists, but its keys are not in {}", cluster_.name, folder_.path().string()),
          hint);
    }
    for (const auto& host : record ? record->hosts : std::vector<Host>()) {
      // A URI may be written in a new way; a host that still has nodes may not be left out.
      if (std::ranges::count(cluster_.hosts, host.uri, &Host::uri) > 0 || (!is_new_ && record->hosts.size() == 1))
        continue;
      if (!Site(host).marks_of(cluster_.name).empty())
        throw Error(fmt::format("the cluster {} is on {}", cluster_.name, host.uri), hint);
    }
  }

  Strings survey() {
    cluster_ = resolve_on(sites_, file_);
    plan_ = make_plan(cluster_, sites_, folder_.journal(), options_.rebuild);
    return check_hosts(cluster_, sites_, plan_);
  }

  void check() {
    for (const auto& warning : cluster_.warnings) reporter_.warn(warning);
    sites_ = connect_to(cluster_.hosts);
    inspect_sites(sites_);
    const bool has_kvm = std::ranges::all_of(sites_, [](const Site& site) { return site.platform.kvm; });
    tuning_ = choose_tuning(cluster_, has_kvm ? Accel::kvm : Accel::tcg);
    match_folder();
    for (const auto& warning : survey()) reporter_.warn(warning);
    if (plan_.has_fresh_nodes() && std::ranges::any_of(sites_, [](const Site& site) {
          return !site.platform.kvm && site.host.accel == Accel::automatic;
        })) {
      reporter_.warn(
          "KVM is not available, so guests are emulated: expect minutes instead of seconds. Timeouts are five times as "
          "long");
    }
    changes_ = plan_.changes;
    std::ranges::move(extras_.emplace(cluster_, plan_, folder_).changes(), std::back_inserter(changes_));
  }

  void download(const Bootstrapper& bootstrapper, Fetcher& fetcher) {
    const bool everything = plan_.has_fresh_nodes() || options_.write_lock;
    const bool payload_is_missing = std::ranges::any_of(plan_.nodes, [&](const NodePlan& entry) {
      const std::string payload = NodeVolumes(cluster_, entry.node).payload;
      return !payload.empty() && !entry.site->pool->has_whole(payload);
    });
    run_parallel({[&] {
                    if (everything) supplies_.image = fetcher.disk_image(cluster_.image);
                  },
                  [&] {
                    if (everything || payload_is_missing || plan_.has_upgrades())
                      supplies_.payload = bootstrapper.payload(fetcher);
                  },
                  [&] { extras_->fetch(fetcher, options_.write_lock); }});
    if (!options_.write_lock) return;
    Lock lock{cluster_.versions};
    for (const auto& download : fetcher.fetched()) lock.digests[download.name] = download.sha256;
    write_lock(file_.path, lock);
  }

  void check_supplies() const {
    if (supplies_.image)
      check_disks(sites_, plan_, *supplies_.image,
                  supplies_.payload ? std::filesystem::file_size(*supplies_.payload) : 0);
  }

  void define(const Provisioner& provisioner, const Secrets& secrets) {
    check_supplies();
    for (auto& site : sites_) site.pool->activate();
    for (const auto& member : members_of(sites_, cluster_.name)) mend(member);
    // Another run may have taken the subnet or the addresses during the download, so choose again, and claim at once.
    const HostLock lock(addresses_lock);
    for (auto& site : sites_) site.look();
    match_folder();
    const auto losses = [&] { return std::ranges::count_if(plan_.changes, &Change::destroys_data); };
    const auto confirmed = losses();
    survey();
    check_supplies();
    if (losses() > confirmed || (plan_.has_fresh_nodes() && !supplies_.image)) {
      throw Error("the cluster's volumes are not as they seemed, perhaps because their pool was stopped",
                  "`k8slab plan` shows what `k8slab up` will do now.");
    }

    if (is_new_ && std::filesystem::exists(folder_.path())) forget_cluster(folder_, reporter_);
    folder_.save(id_, cluster_, secrets, provisioner.bootstrapper);
    log_to_file(folder_.path() / "k8slab.log");
    Journal journal = folder_.journal();
    extras_->note_as_pending(journal);
    if (!plan_.is_settled) journal.set("cluster", "settings", nullptr);
    provisioner.define(plan_);
  }

  const ClusterFile& file_;
  const UpOptions& options_;
  Reporter& reporter_;
  Cluster cluster_;
  ClusterFolder folder_;
  Sites sites_;
  Tuning tuning_;
  bool is_new_ = false;
  std::string id_;
  Plan plan_;
  std::optional<Extras> extras_;
  std::vector<Change> changes_;
  Supplies supplies_;
  Phases phases_;
};

}  // namespace

UpResult up(const ClusterFile& file, const UpOptions& options, Reporter& reporter) {
  return Run(file, options, reporter).up();
}

UpResult plan_up(const ClusterFile& file, const UpOptions& options, Reporter& reporter) {
  return Run(file, options, reporter).plan();
}

}  // namespace k8slab
