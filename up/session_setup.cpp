#include <fmt/format.h>

#include <algorithm>

#include "core/digest.h"
#include "state/lifetime.h"
#include "up/keys.h"
#include "up/observe.h"
#include "up/session.h"

namespace k8slab {
namespace {

bool has_a_clone(const Hypervisors& hypervisors, const std::string& name) {
  const auto marks = marks_of(hypervisors, name);
  return !marks.empty() && marks.front().clone;
}

bool is_recorded_as_a_clone(const Request& request) {
  const auto record = ClusterFolder(request.target.name).readable_record();
  return record && record->is_a_clone();
}

/// A mistake in the file is told before anything is asked of libvirt. For a clone, it is not read under this name.
std::optional<FileReader> reader_for(const Request& request, Reporter& reporter) {
  if (!request.file) return std::nullopt;
  FileReader reader(*request.file, reporter);
  if (!std::holds_alternative<CloneOf>(request.start) && !is_recorded_as_a_clone(request)) reader.provisional();
  return reader;
}

Hypervisors connect_for(const Request& request, std::optional<FileReader>& file) {
  if (!file || std::holds_alternative<CloneOf>(request.start)) return connect_to(request.target.hosts);
  // A clone is where its folder says, whatever hosts its file has.
  if (is_recorded_as_a_clone(request)) {
    Hypervisors recorded = connect_to(request.target.hosts);
    if (has_a_clone(recorded, request.target.name)) return recorded;
  }
  return connect_to(file->provisional().hosts);
}

}  // namespace

Session::Session(const Request& request, Phases& phases, Reporter& reporter)
    : request_(request),
      phases_(phases),
      reporter_(reporter),
      file_(reader_for(request, reporter)),
      site_(request.target.name, connect_for(request, file_)) {
  const auto* clone = std::get_if<CloneOf>(&request.start);
  if (clone == nullptr) return;
  // The clone goes into its snapshot's pool, wherever an earlier one of its name is.
  for (auto& hypervisor : site_.hypervisors) hypervisor.pool.reset();
  source_.emplace(site_.hypervisors, clone->cluster, clone->snapshot, false, reporter);
  cloneable_origin(source_->index());
  // A cluster that can be cloned is on one host, whichever others its file lists.
  const std::string host = source_->observed().hosts.begin()->second;
  site_.hypervisors.remove_if([&](const Hypervisor& it) { return it.host.name != host; });
  site_.instances = instances_of(site_.hypervisors, site_.name());
}

void Session::set_up_from_cache() {
  if (!marks_of(site_.hypervisors, site_.name()).empty())
    throw Error("a cluster named " + site_.name() + " was made meanwhile", "Run the command again.");
  if (const auto* cached = std::get_if<Cached>(&request_.start))
    source_.emplace(site_.hypervisors, cached->entry, cached->snapshot, false, reporter_);
}

void Session::set_up_as_saved() {
  is_new_ = true;
  means_.id = random_digits(16);
  means_.secrets = source_->index().heritage.value().secrets;
  const auto marks = marks_of(site_.hypervisors, site_.name());
  if (marks.empty()) return;
  const bool is_yours = marks.front().clone && site_.folder.id() == marks.front().id;
  if (!is_yours || request_.is_for_a_job || !no_job_.emplace(runner_lock(site_.name()), std::try_to_lock).is_held()) {
    throw Error(fmt::format("a cluster named {} exists, and is in use or is not a clone of yours", site_.name()),
                "Give the clone another name with --name.");
  }
  Hypervisors with_its_pool = connect_to({site_.hypervisors.front().host});
  const auto names = SnapshotStore(with_its_pool, site_.folder).names();
  own_snapshots_.assign(names.begin(), names.end());
}

void Session::set_up_existing() {
  const auto* own = std::get_if<OwnSnapshot>(&request_.start);
  if (!file_ || own != nullptr) {
    site_.expect_nodes();
    site_.expect_keys();
  }
  const auto id = existing_id(site_);
  is_new_ = !id;
  means_.id = id.value_or(random_digits(16));
  if (id && request_.is_for_a_job && own == nullptr)
    throw Error("a cluster named " + site_.name() + " was made meanwhile", "Give this one another name with --name.");
  if (id) means_.secrets = site_.folder.secrets();
  if (own != nullptr) source_.emplace(site_.hypervisors, site_.name(), own->snapshot, true, reporter_);
}

void Session::set_up() {
  if (is_from_cache(request_.start)) set_up_from_cache();
  if (source_) {
    set_up_as_saved();
  } else {
    set_up_existing();
  }
  if (file_ || is_new_) expect_nothing_elsewhere(site_);

  const bool is_a_clone =
      std::holds_alternative<CloneOf>(request_.start) || has_a_clone(site_.hypervisors, site_.name());
  if (is_a_clone && request_.writes_lock)
    throw UsageError("--lock is not for a clone, which has the nodes of its snapshot");
  if (file_ && !is_a_clone) {
    inspect_hypervisors(site_.hypervisors);
  } else if (file_ || source_) {
    for (auto& hypervisor : site_.hypervisors) hypervisor.platform = hypervisor.connection.platform();
  }
  if (!source_) return;
  for (const auto& hypervisor : site_.hypervisors) {
    const Connection& connection = hypervisor.connection;
    offers_[hypervisor.host.name] = offer_of(connection, connection.platform());
  }
}

}  // namespace k8slab
