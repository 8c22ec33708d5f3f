#include "virt/domains.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "virt/disk_copy.h"
#include "virt/internal.h"
#include "virt/special_hardware.h"

namespace k8slab {
namespace {

Power power_of(const DomainHandle& domain) {
  int state = VIR_DOMAIN_SHUTOFF;
  if (domain && virDomainGetState(domain.get(), &state, nullptr, 0) < 0 && virGetLastErrorCode() != VIR_ERR_NO_DOMAIN)
    throw libvirt_error("read a domain's state");
  if (state == VIR_DOMAIN_SHUTOFF) return Power::off;
  return state == VIR_DOMAIN_PAUSED ? Power::paused : Power::running;
}

Error start_error(const std::string& name) {
  Error error = libvirt_error("start " + name);
  if (contains(error.message, "KVM") || contains(error.message, "'kvm'")) {
    error.hint = "It was made with KVM, and `k8slab doctor` says how to get that back.";
  } else if (contains(error.message, ".console.log")) {
    error.hint =
        "SELinux may keep virtlogd from the console's log. `k8slab down` and `k8slab up` put it where it may write.";
  } else if (contains(error.message, "vfio") || contains(error.message, "locked memory")) {
    error.hint =
        "For `hostDevices`, the hypervisor needs its IOMMU on, and may need `sudo modprobe vfio-pci`. Debian's SELinux "
        "policy also needs `sudo setsebool -P virt_use_vfio=on virt_use_sysfs=on`.";
  } else if (contains(error.message, "No such file") || contains(error.message, "qcow2 format") ||
             contains(error.message, "Could not read")) {
    error.hint = fmt::format(
        "One of its volumes is lost or damaged. `k8slab up` puts back what it can, and `k8slab up --rebuild {}` makes "
        "the "
        "node anew.",
        name);
  } else if (contains(error.message, "Permission denied") || contains(error.message, "Cannot access")) {
    error.hint =
        "QEMU's user needs search (x) permission on the pool's folder and on every folder above it, which a "
        "home folder denies. `k8slab doctor` says how to grant it; or name a pool under /var/lib/libvirt in "
        "libvirt.pool.";
  }
  return error;
}

std::vector<DomainHandle> all_domains(const Connection& connection, unsigned flags) {
  virDomainPtr* array = nullptr;
  const int count = virConnectListAllDomains(connection.get(), &array, flags);
  check(count, "list domains");
  return take_all<DomainHandle>(array, count);
}

DomainInfo describe(const DomainHandle& domain, bool autostart) {
  DomainInfo info{virDomainGetName(domain.get()), power_of(domain), autostart};
  const auto document = read_xml(domain);
  info.mark = read_mark(document.document_element());
  // A clone made with virt-clone or by hand inherits the mark, but is the user's.
  if (info.mark && info.mark->domain != info.name) info.mark.reset();
  for (const auto& mac : document.select_nodes("/domain/devices/interface/mac/@address")) {
    if (const auto parsed = Mac::parse(mac.attribute().value())) info.macs.push_back(*parsed);
  }
  for (const auto& file : document.select_nodes("/domain/devices/disk//source/@file"))
    info.disk_files.emplace_back(file.attribute().value());
  info.resumption = read_resumption(document.document_element());
  if (const auto os = document.document_element().child("os"); !os.child("kernel").empty())
    info.boot = {os.child_value("kernel"), os.child_value("initrd"), os.child_value("cmdline")};
  info.free_slots = free_pci_slots(document.document_element());
  return info;
}

/// Whether it has gone off since the connection was opened, and still is. libvirt is asked only if it has said so.
bool has_stopped(const Connection& connection, const std::string& name) {
  // The event of a start may still be on its way.
  return connection.events().of(name).is_stopped && power_of(connection, name) == Power::off;
}

}  // namespace

std::string to_string(Power power) {
  return power == Power::off ? "stopped" : power == Power::paused ? "paused" : "running";
}

Strings faults_of(const Mark& mark, Power power) {
  // The user may have started, resumed or stopped it with virsh.
  const auto is_in_force = [&](const std::string& fault) {
    if (fault == "kill") return power == Power::off;
    if (fault == "pause") return power == Power::paused;
    return power != Power::off;
  };
  Strings faults;
  std::ranges::copy_if(mark.faults, std::back_inserter(faults), is_in_force);
  return faults;
}

std::vector<DomainInfo> list_domains(const Connection& connection) {
  const auto automatic = names_of(all_domains(connection, VIR_CONNECT_LIST_DOMAINS_AUTOSTART), virDomainGetName);
  std::vector<DomainInfo> domains;
  for (const auto& domain : all_domains(connection, 0)) {
    try {
      domains.push_back(describe(domain, automatic.contains(virDomainGetName(domain.get()))));
    } catch (const Error&) {
      // Somebody else may have removed it meanwhile.
      if (virGetLastErrorCode() != VIR_ERR_NO_DOMAIN) throw;
    }
  }
  return domains;
}

std::optional<DomainInfo> describe_domain(const Connection& connection, const std::string& name) {
  const auto domain = find_domain(connection, name);
  if (!domain) return std::nullopt;
  int autostart = 0;
  return describe(domain, virDomainGetAutostart(domain.get(), &autostart) == 0 && autostart != 0);
}

Power power_of(const Connection& connection, const std::string& name) {
  return power_of(find_domain(connection, name));
}

void define_domain(const Connection& connection, const std::string& name, const std::string& xml) {
  const std::string definition = with_uuid_of(find_domain(connection, name), virDomainGetUUIDString, xml);
  const DomainHandle domain(
      check(virDomainDefineXML(connection.get(), definition.c_str()), "define the domain " + name));
}

void set_domain_mark(const Connection& connection, const std::string& name, const Mark& mark, Lasting lasting) {
  const auto domain = existing_domain(connection, name);
  pugi::xml_document document;
  write_mark_content(add(document, "owner"), mark);
  const unsigned scope = (lasting == Lasting::for_good ? VIR_DOMAIN_AFFECT_CONFIG : 0) |
                         (power_of(domain) == Power::off ? 0 : VIR_DOMAIN_AFFECT_LIVE);
  check(virDomainSetMetadata(domain.get(), VIR_DOMAIN_METADATA_ELEMENT, to_text(document).c_str(), "k8slab",
                             mark_namespace, scope),
        "mark the domain " + name);
}

void edit_domain_mark(const Connection& connection, const std::string& name, const std::function<void(Mark&)>& edit) {
  const auto info = describe_domain(connection, name);
  if (!info || !info->mark) return;
  Mark mark = *info->mark;
  edit(mark);
  if (mark != *info->mark) set_domain_mark(connection, name, mark);
}

void set_domain_autostart(const Connection& connection, const std::string& name, bool autostart) {
  check(virDomainSetAutostart(existing_domain(connection, name).get(), autostart ? 1 : 0), "set autostart on " + name);
}

void start_domain(const Connection& connection, const std::string& name) {
  const auto domain = existing_domain(connection, name);
  const Power power = power_of(domain);
  if (power == Power::running) return;
  if (power == Power::paused) cancel_copies(connection, name);
  const int status = power == Power::paused ? virDomainResume(domain.get()) : virDomainCreate(domain.get());
  if (status == 0) return;
  const Error error = start_error(name);
  // libvirt finishes a start that a killed run asked for, and calls the domain paused until then.
  if (power_of(domain) != Power::running) throw Error(error);
}

void pause_domain(const Connection& connection, const std::string& name) {
  check(virDomainSuspend(existing_domain(connection, name).get()), "pause " + name);
}

bool shut_down_domain(const Connection& connection, const std::string& name, Duration grace) {
  const auto domain = find_domain(connection, name);
  if (power_of(domain) == Power::paused) virDomainResume(domain.get());
  const auto start = Clock::now();
  if (power_of(domain) == Power::off) return true;
  for (int round = 0; !has_stopped(connection, name); ++round) {
    if (since(start) >= grace) {
      power_off_domain(connection, name);
      return false;
    }
    // A guest that is still booting misses the power button.
    if (round % 100 == 0) virDomainShutdown(domain.get());
    sleep_for(Duration(50));
  }
  return true;
}

void power_off_domain(const Connection& connection, const std::string& name) {
  const auto domain = find_domain(connection, name);
  if (domain && virDomainDestroy(domain.get()) < 0 && virGetLastErrorCode() != VIR_ERR_OPERATION_INVALID) {
    throw libvirt_error("power off " + name);
  }
}

void discard_memory(const Connection& connection, const std::string& name) {
  power_off_domain(connection, name);
  if (const auto domain = find_domain(connection, name); domain && virDomainHasManagedSaveImage(domain.get(), 0) == 1)
    check(virDomainManagedSaveRemove(domain.get(), 0), "drop the managed save of " + name);
}

void undefine_domain(const Connection& connection, const std::string& name) {
  constexpr unsigned everything = VIR_DOMAIN_UNDEFINE_MANAGED_SAVE | VIR_DOMAIN_UNDEFINE_SNAPSHOTS_METADATA |
                                  VIR_DOMAIN_UNDEFINE_CHECKPOINTS_METADATA | VIR_DOMAIN_UNDEFINE_NVRAM;
  if (const auto domain = find_domain(connection, name))
    check(virDomainUndefineFlags(domain.get(), everything), "undefine " + name);
}

std::string domain_definition(const Connection& connection, const std::string& name, bool stored) {
  const auto domain = existing_domain(connection, name);
  return to_text(read_xml(domain, stored ? VIR_DOMAIN_XML_INACTIVE : 0));
}

TemporaryDomain::TemporaryDomain(const Connection& connection, std::string name, const std::string& xml)
    : connection_(connection), name_(std::move(name)) {
  // Defined, since only undefining removes the NVRAM file of a UEFI domain.
  define_domain(connection, name_, xml);
  if (const auto domain = existing_domain(connection, name_);
      virDomainCreateWithFlags(domain.get(), VIR_DOMAIN_START_AUTODESTROY) < 0) {
    const Error error = start_error(name_);
    undefine_domain(connection, name_);
    throw Error(error);
  }
}

TemporaryDomain::~TemporaryDomain() {
  const DomainHandle domain(virDomainLookupByName(connection_.get(), name_.c_str()));
  if (!domain) return;
  virDomainDestroy(domain.get());
  virDomainUndefineFlags(domain.get(), VIR_DOMAIN_UNDEFINE_NVRAM);
}

}  // namespace k8slab
