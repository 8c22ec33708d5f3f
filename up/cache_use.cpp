#include "up/cache_use.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "caching/entries.h"
#include "cluster/allocation.h"
#include "core/folders.h"
#include "plan/cache_point.h"
#include "removal/down.h"
#include "up/cache_key.h"
#include "up/observe.h"
#include "up/preflight.h"
#include "up/session.h"

namespace k8slab {
namespace {

/// The certificates that kubeadm and Talos issue last a year, most of which is to be left for the cluster.
constexpr int longest_age_in_days = 90;

std::string reason_to_stay_cold(const Request& request, const Cluster& cluster) {
  if (request.writes_lock) return "--lock asks for today's downloads";
  if (request.accepts_cloud_init_errors) return "--accept-cloud-init-errors may let a broken node through";
  if (!request.rebuild.empty()) return "--rebuild asks for new nodes";
  return obstacle_to_caching(cluster);
}

/// It has never been Ready, so nothing is lost with it.
bool is_half_made_from_cache(const std::vector<Mark>& marks, const std::string& name) {
  const ClusterFolder folder(name);
  if (marks.empty() || folder.id() != marks.front().id) return false;
  const auto& clone = marks.front().clone;
  return folder.journal().get(notes::cluster, notes::untouched) == true ||
         (clone && clone->is_from_cache() && is_unfinished_clone(marks));
}

}  // namespace

CacheUse::CacheUse(const Request& request, Phases& phases, Reporter& reporter)
    : request_(request), phases_(phases), reporter_(reporter) {
  if (!request.file || !std::holds_alternative<AsItIs>(request.start)) return;
  if (!(request.uses_cache ? *request.uses_cache : asks_for_cache(*request.file))) return;
  cache_limit();
  // A mistake in the file of a new cluster is told before anything is asked of libvirt.
  const bool may_exist = std::filesystem::exists(ClusterFolder(request.target.name).path());
  hypervisors_ = connect_to(may_exist ? request.target.hosts : new_cluster().hosts);
}

const Cluster& CacheUse::new_cluster() {
  if (!new_cluster_) new_cluster_ = resolve(*request_.file);
  return *new_cluster_;
}

bool CacheUse::applies() {
  if (hypervisors_.empty() || !marks_of(hypervisors_, request_.target.name).empty()) return false;
  if (const std::string reason = reason_to_stay_cold(request_, new_cluster()); !reason.empty()) {
    reporter_.note("the cache is not used: " + reason);
    return false;
  }
  if (slot_) return true;
  // The folder of a cluster that is gone may name another host than the file does.
  const Host host = new_cluster().hosts.front();
  if (host.uri != hypervisors_.front().host.uri) hypervisors_ = connect_to({host});
  hypervisors_.front().host = host;
  inspect_hypervisors(hypervisors_);
  return true;
}

void CacheUse::find_slot() {
  if (!slot_)
    slot_.emplace(hypervisors_, cache_key(*request_.file, hypervisors_.front(), reporter_), request_.cache_folder,
                  reporter_);
}

std::string CacheUse::flaw_of(const Snapshot& entry) const {
  if (entry.saved < format_time(std::time(nullptr) - std::time_t{longest_age_in_days} * 24 * 3600))
    return fmt::format("it is more than {} days old", longest_age_in_days);
  const std::string& name = request_.target.name;
  try {
    const std::string origin = cloneable_origin(entry).name;
    if (origin != name && name == own_name_of(*request_.file))
      return fmt::format("it was made as {}, and would give only a clone", origin);
  } catch (const Error& error) {
    return error.message;
  }
  return "";
}

std::optional<Snapshot> CacheUse::usable_entry() {
  auto entry = slot_->read();
  return entry && flaw_of(*entry).empty() ? entry : std::nullopt;
}

/// Where there is none, the slot stays locked.
std::optional<Snapshot> CacheUse::obtain_entry() {
  if (auto entry = usable_entry()) return entry;
  slot_->lock();
  auto entry = slot_->read();
  if (!entry) {
    slot_->drop(false);
    slot_->import_file();
    entry = slot_->read();
  }
  if (!entry) return std::nullopt;
  if (const std::string flaw = flaw_of(*entry); !flaw.empty()) {
    reporter_.note("the cache's entry is built again: " + flaw);
    slot_->drop(true);
    return std::nullopt;
  }
  slot_->unlock();
  return entry;
}

Start CacheUse::start_from(const Snapshot& entry) const {
  const Origin origin = cloneable_origin(entry);
  const auto taken = subnets_on(hypervisors_.front());
  bool is_free = origin.name == request_.target.name;
  for (const auto& [name, mark] : origin.networks) {
    for (const auto& subnet : subnets_of(network_record(mark)))
      is_free = is_free && std::ranges::none_of(taken, [&](const Cidr& other) { return other.overlaps(subnet); });
  }
  if (is_free) return Cached{slot_->name(), entry_snapshot};
  return CloneOf{slot_->name(), entry_snapshot, cache_title};
}

Request CacheUse::resuming(const Snapshot& entry) const {
  Request request = request_;
  request.target.hosts = {hypervisors_.front().host};
  request.start = start_from(entry);
  return request;
}

Request CacheUse::filling() {
  Request request = request_;
  request.fill_cache = [this](ExistingCluster& cluster, const Json& notes) {
    try {
      slot_->fill(cluster, notes);
    } catch (const Error& error) {
      reporter_.warn("the cluster is not saved in the cache: " + error.message);
    }
    slot_->unlock();
  };
  return request;
}

Request CacheUse::foresee() {
  if (!applies()) return request_;
  if (!has_own_entries(hypervisors_.front())) return filling();
  find_slot();
  const auto entry = usable_entry();
  return entry ? resuming(*entry) : filling();
}

Request CacheUse::next_request() {
  entry_.reset();
  if (const auto& name = request_.target.name; is_half_made_from_cache(marks_of(hypervisors_, name), name)) {
    down(request_.target, reporter_,
         [&](Hypervisors& locked) { return is_half_made_from_cache(marks_of(locked, name), name); });
    hypervisors_.front().look();
  }
  if (failures_ > 2 || !applies()) return request_;
  phases_.run("cache", [&] {
    if (request_.cache_folder.empty() && !has_own_entries(hypervisors_.front()) &&
        Cache(cache_folder()).downloads().empty()) {
      // A new machine downloads everything for the key, and a host that is not ready is told before that.
      SilentReporter silent;
      Session trial(request_, phases_, silent);
      trial.plan();
      try {
        trial.check();
      } catch (const ShortOfMemory&) {
        if (request_.patience_for_memory == Duration()) throw;
      }
    }
    find_slot();
    entry_ = obtain_entry();
  });
  if (!entry_) return filling();
  Request request = resuming(*entry_);
  start_ = request.start;
  return request;
}

bool CacheUse::recovers_from(Error& error, Reached& reached) {
  if (!entry_) return false;
  if (reached == Reached::guests_started) {
    error.hint =
        trim(error.hint + " The cluster came from the cache. After `k8slab down`, --no-cache makes it from nothing.");
    return false;
  }
  ++failures_;
  const auto is_as_read = [&] {
    const auto now = slot_->read();
    return now && now->seals == entry_->seals;
  };
  const bool is_gone = !is_as_read();
  const bool is_damaged = !is_gone && dynamic_cast<const Damaged*>(&error) != nullptr;
  if (!is_gone && !is_damaged) {
    // Another command may have taken the name or the subnet meanwhile.
    return reached == Reached::nothing_changed &&
           (!marks_of(hypervisors_, request_.target.name).empty() || start_from(*entry_).index() != start_.index());
  }
  if (std::exchange(reached, Reached::nothing_changed) != Reached::nothing_changed) down(request_.target, reporter_);
  if (is_damaged) {
    reporter_.warn("the cache's entry is dropped: " + error.message);
    slot_->lock();
    // Its file gets one chance.
    if (is_as_read()) slot_->drop(failures_ > 1);
    slot_->unlock();
  }
  hypervisors_.front().look();
  return true;
}

void CacheUse::finish() {
  if (!slot_) return;
  slot_->unlock();
  if (entry_) slot_->note_use();
  if (!request_.cache_folder.empty()) phases_.run("cache", [&] { slot_->export_file(); });
}

std::string printable_cache_key(const ClusterFile& file, Reporter& reporter) {
  const Cluster cluster = resolve(file);
  if (const std::string obstacle = obstacle_to_caching(cluster); !obstacle.empty())
    throw Error("the cluster cannot be cached: " + obstacle, "It comes up without the cache, so no key is needed.");
  Hypervisors hypervisors = connect_to(cluster.hosts);
  inspect_hypervisors(hypervisors);
  return cache_key(file, hypervisors.front(), reporter);
}

}  // namespace k8slab
