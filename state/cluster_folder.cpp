#include "state/cluster_folder.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/field.h"
#include "core/digest.h"
#include "core/folders.h"
#include "core/log.h"
#include "core/stored.h"
#include "core/yaml.h"
#include "state/existing_cluster.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

Path clusters_folder() {
  return state_folder() / "clusters";
}

std::string digest_of(const Secrets& secrets) {
  return sha256(Json(secrets.values).dump());
}

}  // namespace

Distro ClusterFolder::Record::distro() const {
  return distro_named(text_at(cluster, "/distro"));
}

bool ClusterFolder::Record::is_a_clone() const {
  return cluster.contains("cloneOf");
}

bool ClusterFolder::Record::has_domain(const std::string& domain) const {
  return std::ranges::any_of(field_at(cluster, "/nodes"),
                             [&](const Json& it) { return text_at(it, "/domain") == domain; });
}

std::string ClusterFolder::Record::first_subnet() const {
  return text_at(cluster, "/networks/0/cidr");
}

ClusterFolder::ClusterFolder(const std::string& cluster) : cluster_(cluster), path_(clusters_folder() / cluster) {
  if (!is_dns_label(cluster.starts_with(cache_prefix) ? replace_all(cluster, ".", "-") : cluster))
    throw UsageError(fmt::format("\"{}\" is neither a cluster file nor a cluster's name", cluster));
}

Strings ClusterFolder::list() {
  Strings names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(clusters_folder(), missing)) {
    if (is_dns_label(entry.path().filename().string()) && fs::exists(entry.path() / "cluster.json"))
      names.push_back(entry.path().filename());
  }
  return names;
}

std::optional<ClusterFolder::Record> ClusterFolder::record() const {
  std::optional<Record> record;
  const std::string remedy =
      fmt::format("`k8slab up` writes it again for a cluster that exists, and `k8slab down {}` removes it.", cluster_);
  read_stored(path_ / "cluster.json", format_version, remedy, [&](const Json& stored) {
    record = {stored.at("id"), {}, stored.at("sshUser"), stored.at("cluster")};
    if (stored.at("hosts").empty())
      throw Damaged((path_ / "cluster.json").string() + " is damaged: it names no host", remedy);
    for (const auto& host : stored.at("hosts"))
      record->hosts.push_back(
          {.name = host.at("name"), .uri = host.at("uri"), .overcommit = std::max(1, host.value("overcommit", 1))});
    if (!stored.contains("project")) return;
    const Json& project = stored["project"];
    record->project = {project.at("folder"), project.at("file"), project.at("sha256"), project.at("repository")};
  });
  return record;
}

std::optional<ClusterFolder::Record> ClusterFolder::readable_record() const {
  try {
    return record();
  } catch (const Damaged&) {
    return std::nullopt;
  }
}

ClusterFolder::Record ClusterFolder::expect_record() const {
  if (auto found = record()) return *found;
  if (!id().empty()) throw Damaged((path_ / "cluster.json").string() + " is missing", "`k8slab up` writes it again.");
  throw Error(
      fmt::format("there are no keys for a cluster named {} in {}", cluster_, clusters_folder().string()),
      "`k8slab list` shows the clusters, and `k8slab up` makes one. A cluster that another user made needs that "
      "user's K8SLAB_HOME.");
}

std::string ClusterFolder::id() const {
  if (const auto found = readable_record()) return found->id;
  std::string id;
  try {
    read_stored(path_ / "secrets.json", format_version, "", [&](const Json& stored) { id = stored.at("id"); });
  } catch (const Damaged& error) {
    log_debug(error.message);
  }
  return id;
}

void ClusterFolder::expect_no_other(const std::string& wanted, const std::string& hint) const {
  if (const std::string own = id(); own.empty() || own == wanted) return;
  throw Error(fmt::format("the cluster {} was made from another K8SLAB_HOME; the keys in {} are those of a namesake",
                          cluster_, path_.string()),
              hint);
}

Secrets ClusterFolder::secrets() const {
  const Path file = path_ / "secrets.json";
  if (!fs::exists(file)) throw Damaged(file.string() + " is missing", lost_secrets_remedy);
  Secrets secrets;
  read_stored(file, format_version, lost_secrets_remedy, [&](const Json& stored) {
    secrets.values = stored.at("secrets");
    if (stored.contains("sha256") && stored["sha256"] != digest_of(secrets))
      throw Damaged(file.string() + " is damaged: it does not have its checksum", lost_secrets_remedy);
  });
  return secrets;
}

std::string ClusterFolder::client_file(const std::string& name,
                                       const std::function<bool(const std::string&)>& is_whole) const {
  const Path file = path_ / name;
  if (!fs::exists(path_)) expect_record();
  std::string content = fs::exists(file) ? read_file(file) : "";
  if (is_whole(content)) return content;
  throw Damaged(file.string() + (fs::exists(file) ? " is damaged" : " is missing"), "`k8slab up` writes it again.");
}

void ClusterFolder::save(const std::string& id, const Cluster& cluster, const Secrets& secrets,
                         const Bootstrapper& bootstrapper) const {
  Documents client_files = bootstrapper.client_files();
  client_files[kubeconfig().filename()] = kubeconfig_of(cluster, bootstrapper.admin());
  save({id, cluster.hosts, cluster.ssh_user, describe(cluster), Project::of(cluster.file, cluster.file_digest)},
       secrets, client_files);
}

void ClusterFolder::save(const Record& record, const Secrets& secrets, const Documents& client_files) const {
  make_private_folder(path_);
  write_stored(path_ / "secrets.json", format_version,
               {{"id", record.id}, {"secrets", secrets.values}, {"sha256", digest_of(secrets)}});
  for (const auto& [name, content] : client_files) write_file(path_ / name, content);
  Json hosts;
  for (const auto& host : record.hosts)
    hosts.push_back({{"name", host.name}, {"uri", host.uri}, {"overcommit", host.overcommit}});
  Json stored{{"id", record.id}, {"hosts", hosts}, {"sshUser", record.ssh_user}, {"cluster", record.cluster}};
  if (record.project) {
    const auto& [folder, file, digest, repository] = *record.project;
    stored["project"] = {{"folder", folder}, {"file", file}, {"sha256", digest}, {"repository", repository}};
  }
  write_stored(path_ / "cluster.json", format_version, stored);
}

void ClusterFolder::remove() const {
  fs::remove_all(path_);
}

}  // namespace k8slab
