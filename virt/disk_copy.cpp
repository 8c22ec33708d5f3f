#include "virt/disk_copy.h"

#include "core/tasks.h"
#include "virt/internal.h"
#include "virt/volume_names.h"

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
      throw Error("QEMU could not " + action, "The pool may be full; `k8slab images prune` frees some space.");
    if (job.end > 0 && job.cur == job.end) break;
    progress(job.cur, job.end);
  }
  // Ending a copy that has caught up leaves its target whole, and the domain on its own disk.
  check(virDomainBlockJobAbort(domain.get(), disk.c_str(), 0), action);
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
