#include "state/user_configs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/digest.h"
#include "core/folders.h"
#include "core/host_lock.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"
#include "state/port_keeper.h"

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
  const HostLock lock(path);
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

/// The client's private key in a kubeconfig or a talosconfig, as base64. Empty if it is missing or cut short.
std::string client_key_in(const std::string& config) {
  try {
    const Json tree = to_tree(parse_yaml(config, "the client's file"));
    const Json contexts = field_at(tree, "/contexts");
    std::string key = contexts.is_object() && !contexts.empty() ? text_at(contexts.front(), "/key")
                                                                : text_at(tree, "/users/0/user/client-key-data");
    const auto is_its_end = [&](const char* end) { return key.ends_with(base64(end)); };
    return std::ranges::any_of(std::array{"\n", "-\n", "--\n"}, is_its_end) ? key : "";
  } catch (const Error&) {
    return "";
  }
}

/// By path, the context that was current before. The usual file is among them, since the journal may have been lost.
Json merges_of(const ClusterFolder& folder, ClientConfig kind, Reporter& reporter) {
  Json merges = Json::object();
  try {
    merges = folder.journal().section(file_name(kind));
  } catch (const Error& error) {
    reporter.warn(fmt::format("{}, so only your usual {} is searched for the context", error.message, file_name(kind)));
  }
  if (!environment("HOME") || merges.contains(users_path(kind)) || !fs::exists(users_path(kind))) return merges;
  // A namesake's context has other keys.
  const Path own = folder.path() / file_name(kind);
  if (contains(read_file(users_path(kind)), fs::exists(own) ? client_key_in(read_file(own)) : ""))
    merges[users_path(kind)] = "";
  return merges;
}

}  // namespace

std::string read_client_config(const ClusterFolder& folder, ClientConfig kind) {
  const auto record = kind == ClientConfig::talos ? folder.readable_record() : std::nullopt;
  if (record && distro_named(text_at(record->cluster, "/distro")) != Distro::talos) {
    throw Error(folder.cluster() + " is not a Talos cluster, so it has no talosconfig",
                "`k8slab ssh NODE` reaches its nodes.");
  }
  return folder.client_file(file_name(kind), [](const std::string& config) { return !client_key_in(config).empty(); });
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
      const Json merges = merges_of(folder, kind, reporter);
      for (const auto& [path, previous] : merges.items()) unmerge(kind, path, context_name(folder.cluster()), previous);
    } catch (const std::exception& error) {
      reporter.warn(fmt::format("remove the context {} from your {} yourself: {}", context_name(folder.cluster()),
                                file_name(kind), error.what()));
    }
  }
  close_ports(folder);
  folder.remove();
}

}  // namespace k8slab
