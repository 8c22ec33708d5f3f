#include "virt/saved_memory.h"

#include "virt/domains.h"
#include "virt/internal.h"

namespace k8slab {

void save_memory(const Connection& connection, const std::string& name, const Path& file) {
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
}

void restore_definition(const Connection& connection, const std::string& name, const std::string& xml) {
  if (const auto present = find_domain(connection, name);
      present && !contains(xml, uuid_of(present, virDomainGetUUIDString)))
    undefine_domain(connection, name);
  const DomainHandle domain(check(virDomainDefineXML(connection.get(), xml.c_str()), "define the domain " + name));
}

void restore_memory(const Connection& connection, const std::string& name, const Path& file) {
  check(virDomainRestoreFlags(connection.get(), file.c_str(), nullptr, VIR_DOMAIN_SAVE_PAUSED), "restore " + name);
}

}  // namespace k8slab
