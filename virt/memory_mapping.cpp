#include "virt/memory_mapping.h"

#include <fmt/format.h>

#include "virt/internal.h"
#include "virt/machine_state.h"
#include "virt/memory_stream.h"

namespace k8slab {
namespace {

/// The first that opens the file of a private mapping for reading only.
constexpr Version read_only_qemu{8, 2, 0};

constexpr const char* resumption_element = "resumed:memory";
constexpr const char* arguments_element = "qemu:commandline";

void note_resumption(pugi::xml_node domain, const Attributes& attributes) {
  auto metadata = domain.child("metadata").empty() ? add(domain, "metadata") : domain.child("metadata");
  add(metadata, resumption_element, attributes).append_attribute("xmlns:resumed") = "urn:k8slab:resumed";
}

bool has_own_ram(pugi::xml_node domain) {
  return !domain.child(arguments_element)
              .find_child_by_attribute("value", fmt::format("memory-backend={}", own_block).c_str())
              .empty();
}

/// libvirt has no element for a private mapping of a given file.
void set_ram(pugi::xml_node domain, Json backend) {
  backend.update({{"id", own_block}, {"size", ram_of(to_text(domain))}});
  domain.remove_child(arguments_element);
  domain.remove_attribute("xmlns:qemu");
  domain.append_attribute("xmlns:qemu") = qemu_namespace;
  auto arguments = add(domain, arguments_element);
  for (const auto& word : Strings{"-object", backend.dump(), "-machine", fmt::format("memory-backend={}", own_block)})
    add(arguments, "qemu:arg", {{"value", word}});
}

}  // namespace

std::optional<Resumption> read_resumption(pugi::xml_node domain) {
  const auto noted = domain.child("metadata").child(resumption_element);
  if (noted.empty()) return std::nullopt;
  return Resumption{noted.attribute("copied").value(), noted.attribute("charge").as_ullong()};
}

std::string obstacle_to_mapping(const Connection& connection) {
  if (!environment("K8SLAB_COPY_MEMORY").value_or("").empty()) return "K8SLAB_COPY_MEMORY is set";
  const Version qemu = connection.qemu_version();
  const std::string security = connection.security_model();
  // Where nothing confines QEMU, it owns the shared disks too.
  if (qemu < read_only_qemu && (security == "apparmor" || security == "selinux")) {
    return fmt::format("QEMU {} would need permission to write to the shared file, which {} and later do not",
                       qemu.str(), read_only_qemu.str());
  }
  return "";
}

std::string obstacle_to_mapping(const std::string& xml) {
  const auto document = parse_xml(xml);
  const auto domain = document.document_element();
  if (domain.child("os").child("type").attribute("arch").value() != std::string_view("x86_64"))
    return "only x86-64 machines can map theirs";
  if (!domain.child(arguments_element).empty() && !has_own_ram(domain)) return "it has arguments for QEMU of its own";
  // A balloon would punch holes in the file, and a host's device would pin a copy of every page.
  const auto found = domain.select_node(
      "memoryBacking | cpu/numa | os/kernel | os/dtb | devices/memory | devices/hostdev | "
      "devices/memballoon[@model!='none']");
  return found.node().empty() ? "" : fmt::format("its XML has <{}>", found.node().name());
}

std::string with_mapped_memory(const std::string& xml, const Path& pages, const Version& qemu, Bytes charge) {
  const auto document = parse_xml(xml);
  auto domain = document.document_element();
  Json backend{{"qom-type", "memory-backend-file"}, {"mem-path", pages}, {"share", false}};
  if (qemu >= read_only_qemu) backend.update({{"readonly", true}, {"rom", "off"}});
  set_ram(domain, backend);
  // libvirt lets QEMU read only the files that its own elements name. QEMU ignores this one unless it is given a
  // kernel, and unlike a disk, the guest does not see it.
  add_text(domain.child("os"), "dtb", pages);
  note_resumption(domain, {{"charge", std::to_string(charge)}});
  return to_text(document);
}

std::string with_copied_memory(const std::string& xml, const std::string& reason) {
  const auto document = parse_xml(xml);
  note_resumption(document.document_element(), {{"copied", reason}});
  return to_text(document);
}

std::string without_resumption(const std::string& xml) {
  const auto document = parse_xml(xml);
  auto domain = document.document_element();
  domain.child("metadata").remove_child(resumption_element);
  if (has_own_ram(domain)) {
    domain.child("os").remove_child("dtb");
    set_ram(domain, {{"qom-type", "memory-backend-ram"}});
  }
  return to_text(document);
}

std::string with_libvirts_ram(const std::string& xml) {
  const auto document = parse_xml(xml);
  if (auto domain = document.document_element(); has_own_ram(domain)) domain.remove_child(arguments_element);
  return to_text(document);
}

}  // namespace k8slab
