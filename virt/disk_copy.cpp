#include "virt/disk_copy.h"

#include "core/tasks.h"
#include "virt/internal.h"
#include "virt/volume_names.h"
#include "virt/volume_streams.h"

namespace k8slab {

void copy_disk(const Connection& connection, const std::string& name, const Path& disk, const Path& target,
               bool is_shallow, const TransferProgress& progress) {
  const auto domain = existing_domain(connection, name);
  const std::string action = "copy the volume " + disk.filename().string();
  pugi::xml_document document;
  auto destination = add(document, "disk", {{"type", "file"}});
  add(destination, "driver", {{"type", "qcow2"}});
  add(destination, "source", {{"file", target}});
  check(virDomainBlockCopy(domain.get(), disk.c_str(), to_text(document).c_str(), nullptr, 0,
                           (is_shallow ? VIR_DOMAIN_BLOCK_COPY_SHALLOW : 0) | VIR_DOMAIN_BLOCK_COPY_REUSE_EXT |
                               VIR_DOMAIN_BLOCK_COPY_TRANSIENT_JOB),
        action);
  for (virDomainBlockJobInfo job{};; sleep_for(Duration(20))) {
    if (!check_true(virDomainGetBlockJobInfo(domain.get(), disk.c_str(), &job, 0), action))
      throw Error("QEMU could not " + action, full_pool_advice);
    if (job.end > 0 && job.cur == job.end) break;
    progress(job.cur, job.end);
  }
  // libvirt shows a copy as caught up only once QEMU has flushed it. Ending it leaves the domain on its own disk.
  check(virDomainBlockJobAbort(domain.get(), disk.c_str(), 0), action);
}

void absorb_backing(const Connection& connection, const std::string& name, const Path& disk, const Path& base,
                    const TransferProgress& progress) {
  check(virDomainBlockRebase(existing_domain(connection, name).get(), disk.c_str(),
                             base.empty() ? nullptr : base.c_str(), 0, 0),
        "merge the layers of " + disk.filename().string());
  await_absorbing(connection, name, disk, progress);
}

void await_absorbing(const Connection& connection, const std::string& name, const Path& disk,
                     const TransferProgress& progress) {
  const auto domain = existing_domain(connection, name);
  // libvirt shows the job until it has taken its outcome into the domain's XML.
  for (virDomainBlockJobInfo job{};
       virDomainGetBlockJobInfo(domain.get(), disk.c_str(), &job, 0) == 1 && job.type == VIR_DOMAIN_BLOCK_JOB_TYPE_PULL;
       sleep_for(Duration(20))) {
    progress(job.cur, job.end);
  }
}

void cancel_copies(const Connection& connection, const std::string& name) {
  const auto domain = existing_domain(connection, name);
  const auto running = read_xml(domain);
  for (const auto& found : running.select_nodes("/domain/devices/disk[mirror]")) {
    const auto disk = found.node();
    if (is_layer(Path(disk.child("mirror").child("source").attribute("file").value()).filename()))
      virDomainBlockJobAbort(domain.get(), disk.child("target").attribute("dev").value(), 0);
  }
}

}  // namespace k8slab
