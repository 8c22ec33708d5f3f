#pragma once

#include "up/bakery.h"
#include "up/file_means.h"
#include "up/workplace.h"
#include "virt/direct_boot.h"

namespace k8slab {

/// Runs the steps on this machine and in libvirt. Each object is listed in a mark before it is made, so that `down`
/// always finds it.
struct Provisioner : Workplace {
  FileMeans& means;
  const Cluster& cluster = *plan.cluster;

  // In definition_steps.cpp.
  void operator()(const step::SaveKeys& step) const;
  void operator()(const step::ForgetWork& step) const;
  void operator()(const step::DefineNetwork& step) const;
  void operator()(const step::DefineNode& step) const;
  void operator()(const step::SetAutostart& step) const;
  void operator()(const step::NameDisks& step) const;
  void operator()(const step::AdmitNodes& step) const;
  void operator()(const step::NoteVoters& step) const;
  void operator()(const step::Tidy& step) const;

  // In volume_steps.cpp.
  void operator()(const step::DeleteDisk& step) const;
  void operator()(const step::UploadPayload& step) const;
  void operator()(const step::UploadBase& step) const;
  void operator()(const step::ReplaceVolume& step) const;
  void operator()(const step::MakeDisks& step) const;

  // In hardware_steps.cpp.
  void operator()(const step::Refit& step) const;
  void operator()(const step::CutPower& step) const;

 private:
  Hypervisor& hypervisor_of(const Node& node) const { return hypervisor_named(site.hypervisors, node.host); }
  Mark network_mark_of(const Network& network, const Hypervisor& hypervisor) const;
  /// `adjust` gets the new mark, and the present one if there is any. Without `boot`, the node keeps its kernel.
  void define_node(const Node& node, const std::function<void(Mark&, const std::optional<Mark>&)>& adjust,
                   const std::optional<DirectBoot>& boot = {}) const;
  void upload(const Pool& pool, const std::string& volume, const Path& file) const;
  /// Hold the lock of the shared volumes for these two.
  Pool::Backing obtain_base(const Pool& pool, const Node& node) const;
  /// Puts what the node boots directly into its pool. `base` has its image.
  DirectBoot give_kernel(const Node& node, const Pool::Backing& base) const;
  DirectBoot give_kernel_again(const Node& node) const;
  void plug_devices(const Node& node) const;
  void make_disks(const Hypervisor& hypervisor, const Nodes& nodes) const;
  void list_volumes(const Node& node) const;
  void write_seed(const Node& node) const;
  void make_extra_disks(const Node& node) const;
};

}  // namespace k8slab
