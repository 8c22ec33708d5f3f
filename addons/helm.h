#pragma once

#include "addons/manifest.h"
#include "cluster/cluster.h"
#include "core/process.h"
#include "core/version.h"
#include "kube/client.h"

namespace k8slab {

struct ChartWithValues {
  Path archive;
  /// Later ones win.
  std::vector<Json> values;
};

/// Runs the real Helm, apart from the user's own settings, plugins and caches. Values and keys reach it in memory.
class Helm {
 public:
  explicit Helm(Path program) : program_(std::move(program)) {}

  /// Writes the folder's archive, and may use the archive's own folder for scratch.
  void package(const Path& folder, const Path& archive) const;
  /// What the release would make, with its hooks and CRDs. Needs no cluster.
  Objects render(const Release& release, const ChartWithValues& chart, Version kubernetes,
                 const Strings& api_versions) const;

  /// Installs or upgrades it, unless its deployed revision has this signature and it `is_whole`. Waits only for its
  /// hooks, and returns its other objects.
  Objects install(const KubeClient& api, const Release& release, const ChartWithValues& chart,
                  const std::string& signature, const std::function<bool()>& is_whole, Duration timeout) const;
  void uninstall(const KubeClient& api, const Release& release, Duration timeout) const;

  /// Those of all the revisions that Helm remembers. It deletes none of them with the release.
  Objects hooks_of(const KubeClient& api, const Release& release) const;

 private:
  Outcome run(Strings words, const std::string& input = {}, StringMap variables = {}) const;
  /// `what_failed` is the error's message, should it fail.
  std::string run_on(const KubeClient& api, const Release& release, Strings words, const std::string& what_failed,
                     const std::string& input = {}) const;

  Path program_;
};

}  // namespace k8slab
