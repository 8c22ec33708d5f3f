#include "kube/waiting.h"

#include <algorithm>

#include "core/progress.h"
#include "kube/diagnosis.h"
#include "kube/kinds.h"
#include "kube/readiness.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

void wait_for_object(const KubeClient& api, const std::string& path, const Json& seen, Duration timeout,
                     WaitDisplay& display) {
  const std::string space = text_at(seen, "/metadata/namespace");
  const std::string name = text_at(seen, "/metadata/name");
  const auto probe = [&]() -> Pending {
    const auto object = api.get(path);
    Pending reason = object ? unready(*object) : std::nullopt;
    if (reason) display.show(title_of(seen) + ": " + *reason, space, name);
    return reason;
  };
  try {
    run_with_evidence([&] { wait_until(title_of(seen), timeout, probe); }, [&] { return diagnose(api, space, name); });
  } catch (Error& error) {
    if (error.hint.empty())
      error.hint = "`k8slab up` tries it again. If it need not be ready by now, give its add-on `wait: false`.";
    throw;
  }
}

bool needs_no_wait(const Json& object) {
  try {
    return !unready(object);
  } catch (const Error&) {
    // The wait meets the same failure, and explains it.
    return false;
  }
}

}  // namespace

WaitDisplay::WaitDisplay(const KubeClient& api) : api_(api.with_patience(0s)), next_(Clock::now() + 1s) {}

void WaitDisplay::show(const std::string& reason, const std::string& space, const std::string& name) {
  const auto start = Clock::now();
  if (start < next_) return;
  Strings lines = space.empty() ? Strings() : pod_in_the_way(api_, space, name);
  lines.insert(lines.begin(), reason);
  show_wait(lines);
  next_ = Clock::now() + std::clamp<Duration>(20 * since(start), 1s, 20s);
}

void wait_for_objects(const KubeClient& api, Strings paths, Duration timeout, std::map<std::string, Json> seen) {
  const KubeClient patient = api.with_patience(timeout);
  WaitDisplay display(api);
  if (seen.empty()) seen = patient.get_all(paths);
  while (true) {
    // A job may delete itself when it is done.
    std::erase_if(paths, [&](const std::string& path) { return !seen.contains(path) || needs_no_wait(seen.at(path)); });
    if (paths.empty()) return;
    wait_for_object(patient, paths.front(), seen.at(paths.front()), timeout, display);
    paths.erase(paths.begin());
    seen = patient.get_all(paths);
  }
}

}  // namespace k8slab
