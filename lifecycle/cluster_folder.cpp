#include "lifecycle/cluster_folder.h"

#include <fmt/format.h>

#include "cluster/field.h"
#include "core/folders.h"
#include "core/stored.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

Path clusters_folder() {
  return state_folder() / "clusters";
}

}  // namespace

ClusterFolder::ClusterFolder(const std::string& cluster) : cluster_(cluster), path_(clusters_folder() / cluster) {
  if (!is_dns_label(cluster))
    throw UsageError(fmt::format("\"{}\" is neither a cluster file nor a cluster's name", cluster));
}

Strings ClusterFolder::list() {
  Strings names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(clusters_folder(), missing)) {
    if (fs::exists(entry.path() / "cluster.json")) names.push_back(entry.path().filename());
  }
  return names;
}

FileLock ClusterFolder::lock(Reporter& reporter) const {
  return FileLock(state_folder() / "locks" / ("cluster." + cluster_), [&](const std::string& holder) {
    reporter.note(fmt::format("waiting for process {}, which is working on {}", holder, cluster_));
  });
}

std::optional<ClusterFolder::Record> ClusterFolder::record() const {
  const auto stored = read_stored(path_ / "cluster.json", format_version);
  if (!stored) return std::nullopt;
  Record record{stored->at("id"), {}, stored->at("sshUser"), stored->at("cluster")};
  for (const auto& host : stored->at("hosts")) record.hosts.push_back({host.at("name"), host.at("uri")});
  return record;
}

ClusterFolder::Record ClusterFolder::expect_record() const {
  if (auto found = record()) return *found;
  throw Error(
      fmt::format("there are no keys for a cluster named {} in {}", cluster_, clusters_folder().string()),
      "`k8slab list` shows the clusters, and `k8slab up` makes one. A cluster that another user made needs that "
      "user's K8SLAB_HOME.");
}

Secrets ClusterFolder::secrets() const {
  const auto stored = read_stored(path_ / "secrets.json", format_version);
  return {stored ? stored->at("secrets").get<StringMap>() : StringMap()};
}

void ClusterFolder::save(const std::string& id, const Cluster& cluster, const Secrets& secrets,
                         const Bootstrapper& bootstrapper) const {
  make_private_folder(path_);
  write_stored(path_ / "secrets.json", format_version, {{"secrets", secrets.values}});
  for (const auto& [name, content] : bootstrapper.client_files()) write_file(path_ / name, content);
  write_file(kubeconfig(), kubeconfig_of(cluster, bootstrapper.admin()));
  Json hosts;
  for (const auto& host : cluster.hosts) hosts.push_back({{"name", host.name}, {"uri", host.uri}});
  write_stored(path_ / "cluster.json", format_version,
               {{"id", id}, {"hosts", hosts}, {"sshUser", cluster.ssh_user}, {"cluster", describe(cluster)}});
}

void ClusterFolder::remove() const {
  fs::remove_all(path_);
}

}  // namespace k8slab
