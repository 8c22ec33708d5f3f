#pragma once

#include "cluster/cluster.h"

namespace k8slab {

struct InventoryHost {
  Guest guest;
  /// Options for ssh, with the pinned keys.
  Strings ssh_options;
};

/// Groups control_plane, workers and machines; and kubernetes, for the first two.
Json make_inventory(const std::vector<InventoryHost>& hosts, const Json& shared_variables);

/// Throws if ansible-playbook is not installed.
void expect_ansible();

/// Changes whenever the playbook or its variables do.
std::string playbook_signature(const Playbook& playbook);

/// Runs ansible-playbook with its output on the descriptor `output`, and returns its exit code.
int run_playbook(const Playbook& playbook, const Json& inventory, const Path& kubeconfig, const Strings& flags,
                 int output);

}  // namespace k8slab
