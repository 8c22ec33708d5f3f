#include "virt/domain_logs.h"

#include "core/log.h"
#include "virt/internal.h"
#include "virt/lock.h"

namespace k8slab {
namespace {

using TransientPool = Handle<virStoragePool, virStoragePoolFree>;

/// A killed command may have left one.
TransientPool start_domain_log_pool(const Connection& connection) {
  const std::string name(domain_log_pool);
  if (const TransientPool left(virStoragePoolLookupByName(connection.get(), name.c_str())); left)
    virStoragePoolDestroy(left.get());
  pugi::xml_document document;
  auto pool = add(document, "pool", {{"type", "dir"}});
  add_text(pool, "name", name);
  add_text(add(pool, "target"), "path", "/var/log/libvirt/qemu");
  return TransientPool(
      check(virStoragePoolCreateXML(connection.get(), to_text(document).c_str(), 0), "reach its logs of domains"));
}

}  // namespace

void remove_domain_logs(const Connection& connection, const Strings& domains) {
  try {
    // Debian's SELinux policy denies it, and each attempt would be audited.
    if (domains.empty() || connection.uses_selinux()) return;
    const HypervisorLock lock({&connection}, "the logs of domains");
    const TransientPool pool = start_domain_log_pool(connection);
    for (const auto& domain : domains) {
      // virtlogd rotates a log that has grown.
      for (const char* suffix : {".log", ".log.0", ".log.1", ".log.2"}) {
        const Handle<virStorageVol, virStorageVolFree> log(
            virStorageVolLookupByName(pool.get(), (domain + suffix).c_str()));
        if (log) virStorageVolDelete(log.get(), 0);
      }
    }
    virStoragePoolDestroy(pool.get());
  } catch (const Error& error) {
    log_debug(error.message);
  }
}

}  // namespace k8slab
