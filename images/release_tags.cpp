#include "images/release_tags.h"

#include <fmt/format.h>

#include "core/architecture.h"
#include "core/folders.h"
#include "core/process.h"
#include "images/host_programs.h"

namespace k8slab {

Cluster with_its_own_tags(Cluster cluster, Reporter& reporter) {
  if (cluster.guessed_tags.empty()) return cluster;
  const std::string release = "v" + cluster.kubernetes.version.str();
  Fetcher fetcher(Cache(cache_folder()), cluster, local_arch(), reporter);
  const Path kubeadm = host_program("kubeadm", cluster, fetcher);
  const Path answer = fetcher.cache().derive(
      fmt::format("images of {} by {}", release, kubeadm.filename().string()), [&](const Path& path) {
        const Outcome outcome = outcome_of({kubeadm, "config", "images", "list", "--kubernetes-version", release});
        if (outcome.exit_code != 0)
          throw Error(fmt::format("kubeadm {} did not list its images", release), "Check `mirrors`.",
                      tail(outcome.errors));
        write_file(path, outcome.output);
      });
  for (const auto& line : split(read_file(answer), '\n')) {
    const Strings parts = split(split(trim(line), '/').back(), ':');
    if (parts.size() == 2 && cluster.guessed_tags.erase(parts[0]) > 0) cluster.versions[parts[0]] = parts[1];
  }
  if (cluster.guessed_tags.empty()) return cluster;
  throw Error(fmt::format("kubeadm {} names no image for {}", release, *cluster.guessed_tags.begin()),
              "That release needs a newer k8slab.", tail(read_file(answer)));
}

}  // namespace k8slab
