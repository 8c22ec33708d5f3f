#include "lifecycle/user_configs.h"

#include <fmt/format.h>

#include "core/folders.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

const char* file_name(ClientConfig kind) {
  return kind == ClientConfig::kube ? "kubeconfig" : "talosconfig";
}

const char* current_key(ClientConfig kind) {
  return kind == ClientConfig::kube ? "current-context" : "context";
}

Path users_path(ClientConfig kind) {
  return fs::absolute(kind == ClientConfig::kube ? user_kubeconfig_path()
                                                 : expand_home(environment("TALOSCONFIG").value_or("~/.talos/config")));
}

/// Leaves the file untouched if the edit changes nothing, or if it cannot be understood.
void edit(const Path& path, const std::function<void(Json&)>& change) {
  const FileLock lock(state_folder() / "locks" / "client-configs");
  const std::string hint = "It was left as it is. Mend it, or write a separate file with --output.";
  try {
    const Json before = fs::exists(path) ? to_tree(parse_yaml(read_file(path), path, {.bytes = 64 * MiB})) : Json();
    Json after = before;
    change(after);
    if (after != before) write_file(path, to_yaml(after));
  } catch (const UsageError& error) {
    throw Error(error.message, hint);
  } catch (const Json::exception&) {
    throw Error(path.string() + " does not have the expected structure", hint);
  }
}

void unmerge(ClientConfig kind, const Path& path, const std::string& name, const std::string& previous) {
  if (!fs::exists(path) || !contains(read_file(path), name)) return;
  edit(path, [&](Json& theirs) {
    if (kind == ClientConfig::kube) return unmerge_kubeconfig(theirs, name, previous);
    theirs.at("contexts").erase(name);
    if (text_at(theirs, "/context") == name) theirs["context"] = theirs["contexts"].contains(previous) ? previous : "";
  });
}

}  // namespace

std::string read_client_config(const ClusterFolder& folder, ClientConfig kind) {
  folder.expect_record();
  if (!fs::exists(folder.path() / file_name(kind))) {
    throw Error(folder.cluster() + " is not a Talos cluster, so it has no talosconfig",
                "`k8slab ssh NODE` reaches its nodes.");
  }
  return read_file(folder.path() / file_name(kind));
}

Path merge_client_config(const ClusterFolder& folder, ClientConfig kind, const std::string& ours) {
  Path path = users_path(kind);
  const std::string name = context_name(folder.cluster());
  const Json config = to_tree(parse_yaml(ours, file_name(kind)));
  edit(path, [&](Json& theirs) {
    Journal journal = folder.journal();
    const std::string previous = text_at(theirs, std::string("/") + current_key(kind));
    if (previous != name) journal.set(file_name(kind), path, previous);
    if (kind == ClientConfig::kube) return merge_kubeconfig(theirs, config);
    theirs["context"] = name;
    theirs["contexts"][name] = config["contexts"][name];
  });
  return path;
}

void forget_cluster(const ClusterFolder& folder, Reporter& reporter) {
  for (const auto kind : {ClientConfig::kube, ClientConfig::talos}) {
    try {
      const Json merges = folder.journal().section(file_name(kind));
      for (const auto& [path, previous] : merges.items()) unmerge(kind, path, context_name(folder.cluster()), previous);
      // With the folder lost, the usual file is the only place to look.
      if (!fs::exists(folder.path()) && environment("HOME"))
        unmerge(kind, users_path(kind), context_name(folder.cluster()), "");
    } catch (const std::exception& error) {
      reporter.warn(fmt::format("remove the context {} from your {} yourself: {}", context_name(folder.cluster()),
                                file_name(kind), error.what()));
    }
  }
  folder.remove();
}

}  // namespace k8slab
