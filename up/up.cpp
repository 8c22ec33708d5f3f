#include "up/up.h"

#include <fmt/format.h>

#include "caching/entries.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "exports/travel.h"
#include "removal/down.h"
#include "up/cache_use.h"
#include "up/preflight.h"
#include "up/session.h"
#include "virt/memory_claim.h"

namespace k8slab {
namespace {

/// Returns whether the memory is free now.
bool await_memory(const ShortOfMemory& lack, Duration patience, Reporter& reporter) {
  if (patience <= Duration()) return false;
  reporter.note(fmt::format("waiting up to {} for other clusters to free {} of memory", format_duration(patience),
                            format_size(lack.needed)));
  const Connection connection(lack.host.uri);
  for (const auto start = Clock::now(); since(start) < patience; sleep_for(std::chrono::seconds(1))) {
    if (unclaimed_memory(connection, lack.needed) >= lack.needed) return true;
  }
  return false;
}

UpResult carry_out(const Request& request, Phases& phases, Reporter& reporter, Reached& reached) {
  for (const auto start = Clock::now();;) {
    try {
      Session session(request, phases, reporter);
      execute(session, request.confirm, phases, reached);
      return session.result();
    } catch (const ShortOfMemory& lack) {
      if (!await_memory(lack, request.patience_for_memory - since(start), reporter)) throw;
    }
  }
}

/// The snapshot is held as an unfinished entry of the cache, so that `gc` finds it if this is killed. The clone keeps
/// the layers that it needs.
UpResult clone_export(Request request, Phases& phases, Reporter& reporter, Reached& reached) {
  const Target holder{entry_name(random_digits(24)), {request.target.hosts.front()}};
  const Hypervisors hypervisors = connect_to(holder.hosts);
  const HypervisorLock in_use(connections_of(hypervisors), entry_lock(holder.name));
  const auto remove_holder = [&] { run_to_the_end([&] { down(holder, reporter); }); };
  UpResult result;
  try {
    phases.run("import", [&] {
      const Imported imported = import_snapshot(holder.hosts.front(), request.export_file, holder.name, reporter);
      request.start = CloneOf{holder.name, imported.snapshot, request.export_file};
    });
    result = carry_out(request, phases, reporter, reached);
  } catch (...) {
    remove_holder();
    throw;
  }
  remove_holder();
  return result;
}

}  // namespace

UpResult up(const Request& request, Reporter& reporter, Reached& reached) {
  Phases phases(reporter);
  if (!request.export_file.empty()) return clone_export(request, phases, reporter, reached);
  CacheUse cache(request, phases, reporter);
  while (true) {
    const Request next = cache.next_request();
    UpResult result;
    try {
      result = carry_out(next, phases, reporter, reached);
    } catch (Error& error) {
      if (cache.recovers_from(error, reached)) continue;
      throw;
    }
    cache.finish();
    result.phases = phases.timings();
    return result;
  }
}

UpResult up(const Request& request, Reporter& reporter) {
  Reached reached{};
  return up(request, reporter, reached);
}

UpResult plan_up(const Request& request, Reporter& reporter) {
  Phases phases(reporter);
  CacheUse cache(request, phases, reporter);
  const Request foreseen = cache.foresee();
  Session session(foreseen, phases, reporter);
  session.plan();
  session.check();
  UpResult result = session.result();
  result.images = session.render_addons();
  return result;
}

}  // namespace k8slab
