#pragma once

#include <set>

#include "bootstrap/secrets.h"
#include "core/error.h"

namespace k8slab {

/// What a snapshot holds besides memory and disks.
struct Snapshot {
  /// The pages of a machine's RAM, each at its address in a layer that machines can map.
  struct Pages {
    /// Of those that are not all zeros.
    Bytes count = 0;
    /// The start and the end of each stretch of the layer that has any.
    std::vector<std::pair<Bytes, Bytes>> extents;
  };

  struct Machine {
    std::string definition;
    /// The volumes of which the snapshot has a copy. That of a disk is an empty overlay on the layer that holds its
    /// data; in format 1 it holds the data itself.
    Strings disks;
    std::set<std::string> filters;
    /// The XML that its memory fits. Empty in format 1.
    std::string running;
    /// That of its hypervisor; empty if the index does not tell.
    std::string cpu_signature;
    /// The boot in which its kubelet bore out the API's statuses, just before the save; empty if it did not.
    std::string ready_boot;
    /// With these, its volume of memory has only the rest, and never changes.
    std::optional<Pages> pages;
    /// Why it has none.
    std::string reason_for_copy;
  };

  /// What a volume must be like. The digest of an image beneath the copies is that of its start. Whole memory has none.
  struct Seal {
    Bytes length = 0;
    std::string sha256;

    bool operator==(const Seal&) const = default;
  };

  /// What a clone needs of the cluster, which may be gone by then.
  struct Heritage {
    Secrets secrets;
    /// As `describe` gives it.
    Json cluster;
    /// The facts of each network that k8slab made for it, by libvirt's name.
    std::map<std::string, StringMap> networks;
    std::string arch;
    std::string cpu_signature;
    /// The name of the file that the cluster was made from; empty if the index does not tell.
    std::string file;
  };

  std::string name;
  /// The cluster that has it now.
  std::string cluster;
  std::string saved;
  /// By domain.
  std::map<std::string, Machine> machines;
  /// The journal's sections about the guests.
  Json journal;
  /// The snapshot's own volumes and those that back them. An index of format 1 need not have these, nor the next.
  std::map<std::string, Seal> seals;
  StringMap filter_definitions;
  /// Nothing in format 1, or if the cluster's folder was damaged.
  std::optional<Heritage> heritage;
  /// Each image proved whole when it was sealed. Otherwise a seal may be that of one which a full pool had cut.
  bool has_proven_seals = false;
  /// It was saved when a job failed, so it may never be Ready.
  bool is_of_a_failure = false;

  Strings domains() const;
  /// Those of the machine's volumes that never change, without the snapshot's prefix. Each has a digest in its seal.
  Strings fixed_volumes(const std::string& domain) const;
};

std::string index_text(const Snapshot& snapshot);
/// Throws `Damaged`, naming `source`, with `remedy` as its hint.
Snapshot parse_index(const std::string& name, const std::string& cluster, const std::string& text,
                     const std::string& source, const std::string& remedy);

/// In lower case. Throws if it could not be part of a volume's name.
std::string snapshot_name(const std::string& given);

/// What to do about a damaged snapshot.
std::string advice_to_delete(const Snapshot& snapshot);

}  // namespace k8slab
