#pragma once

#include "core/files.h"
#include "core/http.h"
#include "core/json.h"

namespace k8slab {

/// The name of a cluster's entries in a kubeconfig or a talosconfig.
std::string context_name(const std::string& cluster);

/// One cluster, user and context, all named `name`.
Json make_kubeconfig(const std::string& name, const std::string& server, const TlsCredentials& credentials);

/// One of ours, for an API that is reached at another URL.
std::string with_server(const std::string& kubeconfig, const std::string& server);

/// The first file in KUBECONFIG, else ~/.kube/config.
Path user_kubeconfig_path();

/// Adds the entries of `ours`, replacing their namesakes, and makes ours the current context.
void merge_kubeconfig(Json& theirs, const Json& ours);

/// Removes the entries named `name`. If ours was the current context, `previous` becomes so again.
void unmerge_kubeconfig(Json& theirs, const std::string& name, const std::string& previous);

}  // namespace k8slab
