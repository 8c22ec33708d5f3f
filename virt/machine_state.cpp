#include "virt/machine_state.h"

#include <fmt/format.h>

#include "virt/internal.h"
#include "virt/volume_names.h"

namespace k8slab {

Bytes ram_of(const std::string& xml) {
  // libvirt always gives it in KiB.
  return parse_xml(xml).document_element().child("memory").text().as_ullong() * KiB;
}

Bytes largest_saved_memory(const std::string& xml) {
  const Bytes memory = ram_of(xml);
  const Bytes page_headers = memory / 256;
  constexpr Bytes video_and_firmware = 32 * MiB;
  return memory + page_headers + video_and_firmware;
}

std::string part_that_cannot_be_saved(const std::string& xml) {
  const auto document = parse_xml(xml);
  const auto devices = document.document_element().child("devices");
  const std::vector<std::pair<const char*, const char*>> parts{
      {"filesystem", "`mounts`, whose state QEMU cannot save"},
      {"disk/target[@bus='nvme']", "an NVMe disk, whose state QEMU cannot save"},
      {"interface/model[@type='igb']", "an igb card, whose virtual functions QEMU cannot save"},
      {"hostdev | interface[@type='hostdev'] | tpm/backend[@type='passthrough']",
       "a device of the host, whose state QEMU cannot save"},
      {"disk/shareable", "a shared disk, which k8slab does not save"},
      {"shmem", "shared memory, which QEMU does not save"}};
  for (const auto& [query, words] : parts) {
    if (!devices.select_nodes(query).empty()) return words;
  }
  for (const auto& disk : devices.select_nodes("disk[not(readonly)]")) {
    const Path file = disk.node().child("source").attribute("file").value();
    if (!is_volume_of(file.filename(), devices.parent().child_value("name")))
      return "a disk that is not k8slab's, which a restore would not bring back";
  }
  return "";
}

std::string part_that_cannot_be_cloned(const std::string& xml) {
  // These name nothing on the host, or only what `clone_xml.cpp` replaces.
  static const std::set<std::string_view> known{
      "audio", "channel",    "console", "controller", "disk",   "emulator", "graphics", "hub",   "input",   "interface",
      "iommu", "memballoon", "panic",   "rng",        "serial", "sound",    "tpm",      "video", "watchdog"};
  const auto document = parse_xml(xml);
  const auto domain = document.document_element();
  const auto unknown = domain.child("devices").find_child(
      [](pugi::xml_node device) { return device.type() == pugi::node_element && !known.contains(device.name()); });
  if (!unknown.empty()) return fmt::format("a <{}>, which k8slab cannot clone", unknown.name());
  if (!domain.child("qemu:commandline").empty()) return "arguments for QEMU, which k8slab cannot clone";
  const auto others = domain.select_nodes(
      "devices/interface[@type!='network'] | devices/disk/source[not(contains(@file, concat('/', /domain/name, '.'))) "
      "and not(contains(@file, '.payload.iso'))]");
  return others.empty() ? "" : "a disk or an interface that is not k8slab's";
}

}  // namespace k8slab
