#include "virt/saved_memory.h"

#include "virt/domains.h"
#include "virt/internal.h"
#include "virt/memory_header.h"

namespace k8slab {
namespace {

/// Returns false if the header is of a format that k8slab does not know.
bool write_into_header(const Pool& pool, const std::string& volume, const std::string& xml) {
  const auto size = memory_header_size(pool.read(volume, 0, memory_fields_size));
  if (!size) return false;
  const std::string present = pool.read(volume, 0, *size);
  const auto wanted = with_domain_xml(present, xml);
  if (!wanted) throw Error("the header of " + volume + " is damaged");
  if (*wanted != present) pool.overwrite_start(volume, *wanted);
  return true;
}

void restore_from(const Connection& connection, const std::string& name, const Path& file, const char* xml) {
  check(virDomainRestoreFlags(connection.get(), file.c_str(), xml, VIR_DOMAIN_SAVE_PAUSED), "restore " + name);
}

}  // namespace

std::string save_memory(const Connection& connection, const std::string& name, const Path& file) {
  const auto domain = existing_domain(connection, name);
  // virDomainSave would end the guest, and a failure after that would lose it.
  pugi::xml_document request;
  auto snapshot = add(request, "domainsnapshot");
  add(snapshot, "memory", {{"snapshot", "external"}, {"file", file}});
  auto disks = add(snapshot, "disks");
  const auto running = read_xml(domain);
  for (const auto& target : running.select_nodes("/domain/devices/disk/target/@dev"))
    add(disks, "disk", {{"name", target.attribute().value()}, {"snapshot", "no"}});
  const Handle<virDomainSnapshot, virDomainSnapshotFree> saved(
      check(virDomainSnapshotCreateXML(domain.get(), to_text(request).c_str(), VIR_DOMAIN_SNAPSHOT_CREATE_NO_METADATA),
            "save the memory of " + name));

  const auto machine =
      take_xml(virDomainSaveImageGetXMLDesc(connection.get(), file.c_str(), 0), "read " + file.string());
  // The disks come back as overlays, whose chains libvirt must find anew.
  for (const auto& disk : machine.select_nodes("/domain/devices/disk")) disk.node().remove_child("backingStore");
  return without_resumption(to_text(machine));
}

bool is_saved_memory(const Pool& pool, const std::string& volume) {
  return pool.read(volume, 0, memory_magic.size()) == memory_magic;
}

void restore_definition(const Connection& connection, const std::string& name, const std::string& xml) {
  if (const auto present = find_domain(connection, name);
      present && !contains(xml, uuid_of(present, virDomainGetUUIDString)))
    undefine_domain(connection, name);
  const DomainHandle domain(check(virDomainDefineXML(connection.get(), xml.c_str()), "define the domain " + name));
}

HypervisorLock lock_memory(const Connection& connection, const std::string& volume) {
  return {{&connection}, "the volume " + volume};
}

void restore_memory(const Connection& connection, const std::string& name, const Pool& pool, const std::string& volume,
                    const std::string& xml) {
  const HypervisorLock lock = lock_memory(connection, volume);
  // Always, since the last clone has left its own XML there.
  const bool is_in_header = xml.empty() || write_into_header(pool, volume, xml);
  restore_from(connection, name, pool.folder() / volume, is_in_header ? nullptr : xml.c_str());
}

void restore_own_memory(const Connection& connection, const std::string& name, const Path& file) {
  restore_from(connection, name, file, nullptr);
}

}  // namespace k8slab
