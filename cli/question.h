#pragma once

#include "cli/selection.h"
#include "state/existing_cluster.h"

// What is asked before a cluster is changed. --yes answers every question, and with no terminal each is a refusal.

namespace k8slab {

struct ChangeArguments : ClusterArguments {
  bool yes = false;
};

void take_yes(const Command& command, ChangeArguments& arguments);

/// Somebody would see a question, and could answer it.
bool is_at_a_terminal();

/// Asks before data is destroyed.
Confirm ask_unless_told(const ChangeArguments& arguments);

/// Why the cluster may not be the one that the user means, as in "made from another K8SLAB_HOME".
std::optional<std::string> doubt_about(const Selection& selection, const Hypervisors& hypervisors);
/// Asks if there is such a doubt.
void confirm_selection(const Selection& selection, const ChangeArguments& arguments);
/// Selects the cluster, and does that.
Target select_to_change(const ChangeArguments& arguments, const std::string& node = {});
/// The same for `snapshot delete`, which also suits a cluster of imported snapshots.
Target select_to_delete_from(const ChangeArguments& arguments);
/// Asks if the file, with no name given, is about to be applied to a cluster that another project's file made.
void confirm_file(const ClusterFile& file, const ChangeArguments& arguments);

}  // namespace k8slab
