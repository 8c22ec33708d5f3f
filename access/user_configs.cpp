#include "access/user_configs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "access/port_keeper.h"
#include "core/digest.h"
#include "core/folders.h"
#include "core/host_lock.h"
#include "core/yaml.h"
#include "core/yaml_edit.h"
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

/// Keeps the file's owner, mode, ACL and other names, if it exists.
void rewrite(const Path& path, const std::string& content) {
  struct stat before{};
  if (stat(path.c_str(), &before) != 0 || !S_ISREG(before.st_mode)) return write_file(path, content);
  const bool can_give_owner = geteuid() == 0 || (before.st_uid == geteuid() && before.st_gid == getegid());
  const bool has_acl = getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
  if (can_give_owner && !has_acl && before.st_nlink == 1) {
    return replace_file(path, [&](const Path& draft) {
      File(draft, O_WRONLY).write(content);
      if (chown(draft.c_str(), before.st_uid, before.st_gid) != 0 || chmod(draft.c_str(), before.st_mode & 07777) != 0)
        throw Error("cannot keep the owner and the mode of " + path.string(), "It was left as it is.");
    });
  }
  // Only the file itself can keep these. Its room is taken first, so that a full disk does not leave half of it.
  File file(path, O_WRONLY);
  if (fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(content.size())) != 0 && errno == ENOSPC)
    throw Error("there is no room to write " + path.string(), "It was left as it is.");
  file.write(content);
  file.truncate(content.size());
  file.sync();
}

Json tree_of(const std::string& text, const Path& path) {
  return to_tree(parse_yaml(text, path, {.bytes = 64 * MiB}));
}

/// Leaves the file untouched if the edit changes nothing, or if it cannot be understood.
void edit(const Path& path, const std::function<void(Json&)>& change) {
  const HostLock lock(path);
  const std::string hint = "It was left as it is. Mend it, or write a separate file with --output.";
  try {
    const std::string text = fs::exists(path) ? read_file(path) : "";
    const Json before = tree_of(text, path);
    Json after = before;
    change(after);
    if (after != before) rewrite(path, edited_yaml(text, after));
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
  if (!environment("HOME") || merges.contains(users_client_config(kind)) || !fs::exists(users_client_config(kind)))
    return merges;
  // A namesake's context has other keys.
  const Path own = folder.path() / file_name(kind);
  if (contains(read_file(users_client_config(kind)), fs::exists(own) ? client_key_in(read_file(own)) : ""))
    merges[users_client_config(kind)] = "";
  return merges;
}

/// Those of its clusters, users and contexts.
std::set<std::string> entry_names(const Json& config) {
  std::set<std::string> names;
  for (const char* section : {"/clusters", "/users", "/contexts"}) {
    const Json entries = field_at(config, section);
    for (const auto& [key, entry] : entries.items()) names.insert(entries.is_object() ? key : text_at(entry, "/name"));
  }
  return names;
}

}  // namespace

Path users_client_config(ClientConfig kind) {
  return fs::absolute(kind == ClientConfig::kube ? user_kubeconfig_path()
                                                 : expand_home(environment("TALOSCONFIG").value_or("~/.talos/config")));
}

std::string read_client_config(const ClusterFolder& folder, ClientConfig kind) {
  const auto record = kind == ClientConfig::talos ? folder.readable_record() : std::nullopt;
  if (record && record->distro() != Distro::talos) {
    throw Error(folder.cluster() + " is not a Talos cluster, so it has no talosconfig",
                "`k8slab ssh NODE` reaches its nodes.");
  }
  return folder.client_file(file_name(kind), [](const std::string& config) { return !client_key_in(config).empty(); });
}

bool is_written_client_config(const ClusterFolder& folder, ClientConfig kind, const Path& file) {
  try {
    const Json config = tree_of(read_file(file), file);
    const auto names = entry_names(config);
    if (!config.contains(current_key(kind)) || names.size() > 1) return false;
    if (names.empty() || names.contains(context_name(folder.cluster()))) return true;
    if (!names.begin()->starts_with(context_name(""))) return false;
    const ClusterFolder other(names.begin()->substr(context_name("").size()));
    const auto is_this_file = [&](const Path& path) { return fs::exists(path) && fs::equivalent(path, file); };
    const Json merges = other.journal().section(file_name(kind));
    for (const auto& merge : merges.items()) {
      if (is_this_file(merge.key())) return false;
    }
    return !is_this_file(other.path() / file_name(kind));
  } catch (const Error&) {
    return false;
  }
}

void write_client_config(const Path& file, const std::string& ours) {
  if (fs::is_regular_file(file) && !fs::is_empty(file))
    return rewrite(file, edited_yaml(read_file(file), tree_of(ours, file)));
  if (fs::is_regular_file(file)) fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  rewrite(file, ours);
}

Path merge_client_config(const ClusterFolder& folder, ClientConfig kind, const std::string& ours) {
  Path path = users_client_config(kind);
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
