#include "virt/special_hardware.h"

namespace k8slab {
namespace {

/// A device is told from its like by its name, and a disk also by its target. Most kinds can be there many times.
pugi::xml_node counterpart_in(pugi::xml_node parent, pugi::xml_node element) {
  const char* name = element.name();
  const std::string_view kind = name;
  if (parent.name() != std::string_view("devices")) {
    const bool is_one_of_several = !element.previous_sibling(name).empty() || !element.next_sibling(name).empty() ||
                                   !parent.child(name).next_sibling(name).empty();
    return is_one_of_several ? pugi::xml_node() : parent.child(name);
  }
  if (kind == "disk") {
    const char* target = element.child("target").attribute("dev").value();
    return parent.find_child(
        [&](pugi::xml_node it) { return !it.find_child_by_attribute("target", "dev", target).empty(); });
  }
  const bool is_single =
      kind == "emulator" || kind == "video" || kind == "memballoon" || kind == "iommu" || kind == "tpm";
  return is_single ? parent.child(name) : pugi::xml_node();
}

void merge_element(pugi::xml_node into, pugi::xml_node patch) {
  for (const auto& attribute : patch.attributes()) {
    into.remove_attribute(attribute.name());
    into.append_copy(attribute);
  }
  if (!patch.text().empty()) into.text() = patch.text().get();
  for (const auto& child : patch.children()) {
    if (child.type() != pugi::node_element) continue;
    if (const auto counterpart = counterpart_in(into, child); counterpart.empty()) {
      into.append_copy(child);
    } else {
      merge_element(counterpart, child);
    }
  }
}

}  // namespace

void merge_xml_patch(pugi::xml_node domain, const std::string& patch) {
  if (patch.empty()) return;
  if (contains(patch, "<qemu:")) domain.append_attribute("xmlns:qemu") = qemu_namespace;
  merge_element(domain, parse_xml(patch).document_element());
}

}  // namespace k8slab
