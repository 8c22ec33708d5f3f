#include "virt/clone_xml.h"

#include <fmt/format.h>

#include "virt/domain_xml.h"
#include "virt/internal.h"
#include "virt/machine_state.h"

namespace k8slab {
namespace {

void add_access(pugi::xml_node parent, const AccessInterface& access) {
  add_interface(parent, access.network, access.mac, access.mtu, access.filter);
}

[[noreturn]] void refuse_foreign_device(const std::string& device) {
  throw Error(fmt::format("the saved cluster has {}, which k8slab did not give it", device),
              "Detach that, and save the snapshot again.");
}

/// Returns whether the access interface is among them, as in a snapshot of a clone.
bool rewire(pugi::xml_node devices, const Replacements& replacements, const AccessInterface& access) {
  bool has_access = false;
  for (auto interface : devices.children("interface")) {
    const bool is_access = Mac::parse(interface.child("mac").attribute("address").value()) == access.mac;
    const std::string saved = interface.child("source").attribute("network").value();
    if (!is_access && !replacements.networks.contains(saved)) refuse_foreign_device("an interface on " + saved);
    // Only the cluster's nodes are on the other networks, so those need no filter.
    for (const char* name : {"source", "target", "filterref"}) interface.remove_child(name);
    add(interface, "source", {{"network", is_access ? access.network : replacements.networks.at(saved)}});
    if (is_access && !access.filter.empty()) add(interface, "filterref", {{"filter", access.filter}});
    has_access = has_access || is_access;
  }
  return has_access;
}

/// Returns whether the domain has the access interface.
bool replace_identity(pugi::xml_node domain, const Replacements& replacements) {
  const std::string saved_name = domain.child_value("name");
  domain.child("name").text() = replacements.name.c_str();
  domain.child("uuid").text() = replacements.uuid.c_str();
  domain.child("genid").remove_children();
  write_mark(domain, replacements.mark);
  if (auto nvram = domain.child("os").child("nvram").text(); !nvram.empty()) {
    const Path saved = nvram.get();
    nvram = (saved.parent_path() / replace_all(saved.filename(), saved_name, replacements.name)).c_str();
  }
  // These are the saving hypervisor's.
  while (domain.remove_child("seclabel")) {
  }
  domain.child("devices").remove_child("emulator");
  for (auto channel : domain.child("devices").children("channel")) channel.remove_child("source");

  for (const auto& found : domain.select_nodes("devices/disk/source/@file | devices/*/log/@file")) {
    const std::string saved = Path(found.attribute().value()).filename();
    if (!replacements.files.contains(saved)) refuse_foreign_device("the file " + saved);
    found.attribute() = replacements.files.at(saved).c_str();
  }
  // A kernel's layers are in the pool of the disks.
  const Path pool_folder = Path(domain.select_node("devices/disk/source/@file").attribute().value()).parent_path();
  for (const auto& found : domain.select_nodes("os/kernel | os/initrd")) {
    const std::string layer = Path(found.node().text().get()).filename();
    if (is_layer(layer)) found.node().text() = (pool_folder / layer).c_str();
  }
  return replacements.access && rewire(domain.child("devices"), replacements, *replacements.access);
}

bool lacks_kvm(pugi::xml_node domain, const Offer& offer) {
  return domain.attribute("type").value() == std::string_view("kvm") && !offer.platform.kvm;
}

pugi::xml_attribute machine_type_of(pugi::xml_node domain) {
  return domain.child("os").child("type").attribute("machine");
}

bool has_hosts_cpu(pugi::xml_node domain) {
  const std::string mode = domain.child("cpu").attribute("mode").value();
  return mode.starts_with("host-") || mode == "maximum";
}

void fit_to_offer(pugi::xml_node domain, const Offer& offer) {
  if (lacks_kvm(domain, offer)) {
    domain.attribute("type") = "qemu";
    if (has_hosts_cpu(domain) && domain.remove_child("cpu"))
      add_text(add(domain, "cpu", {{"mode", "custom"}}), "model", emulated_cpu(offer.platform));
  }
  if (const std::string type = machine_type_of(domain).value(); !offer.machine_types.contains(type))
    machine_type_of(domain) = contains(type, "q35") ? "q35" : type.starts_with("virt") ? "virt" : "pc";
  // libvirt finds the firmware again, wherever this host keeps it.
  if (auto os = domain.child("os"); !os.attribute("firmware").empty()) {
    for (const char* name : {"loader", "nvram"}) os.remove_child(name);
    add(os, "loader", {{"stateless", "no"}});
  }
}

}  // namespace

Offer offer_of(const Connection& connection, const Platform& platform) {
  return {platform, connection.cpu_signature(), connection.machine_types(), obstacle_to_mapping(connection)};
}

std::string cloned_memory_xml(const std::string& xml, const Replacements& replacements) {
  const auto document = parse_xml(xml);
  replace_identity(document.document_element(), replacements);
  return to_text(document);
}

std::string cloned_definition(const std::string& xml, const Replacements& replacements, const Offer& offer) {
  const auto document = parse_xml(xml);
  const auto domain = document.document_element();
  if (const std::string part = part_that_cannot_be_cloned(xml); !part.empty()) {
    throw Error(fmt::format("{} has {}", domain.child_value("name"), part),
                "Take that away, and save the snapshot again.");
  }
  if (!replace_identity(domain, replacements) && replacements.access)
    add_access(domain.child("devices"), *replacements.access);
  fit_to_offer(domain, offer);
  return to_text(document);
}

std::string fitted_definition(const std::string& xml, const Offer& offer) {
  const auto document = parse_xml(xml);
  if (offer.machine_types.contains(machine_type_of(document.document_element()).value())) return xml;
  fit_to_offer(document.document_element(), offer);
  return to_text(document);
}

std::string obstacle_to_resuming(const std::string& xml, const std::string& cpu_signature, const Offer& offer) {
  const auto document = parse_xml(xml);
  const auto domain = document.document_element();
  if (lacks_kvm(domain, offer)) return "it was saved under KVM, which this hypervisor lacks";
  if (const std::string type = machine_type_of(domain).value(); !offer.machine_types.contains(type))
    return "it was saved on the machine type " + type + ", which this QEMU lacks";
  // QEMU would resume it, and the guest would crash at the first instruction that this CPU lacks.
  if (domain.attribute("type").value() == std::string_view("kvm") && has_hosts_cpu(domain) &&
      cpu_signature != offer.cpu_signature)
    return fmt::format("it was saved on the CPU {}, and this one is {}", cpu_signature, offer.cpu_signature);
  return "";
}

std::string interface_xml(const AccessInterface& access) {
  pugi::xml_document document;
  add_access(document, access);
  return to_text(document);
}

}  // namespace k8slab
