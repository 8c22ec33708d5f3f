#include "virt/machine_state.h"

#include "virt/internal.h"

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

bool has_nvme_disk(const std::string& xml) {
  return !parse_xml(xml).select_nodes("/domain/devices/disk/target[@bus='nvme']").empty();
}

}  // namespace k8slab
