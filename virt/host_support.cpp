#include "virt/host_support.h"

#include <fmt/format.h>

#include "virt/internal.h"

namespace k8slab {
namespace {

using DeviceHandle = Handle<virNodeDevice, virNodeDeviceFree>;

bool offers(const Connection& connection, const char* query) {
  const char* machine = connection.platform().arch == "arm64" ? "virt" : "q35";
  const auto capabilities = take_xml(
      virConnectGetDomainCapabilities(connection.get(), nullptr, nullptr, machine, "qemu", 0), "describe its guests");
  return !capabilities.select_nodes(query).empty();
}

bool is_the_device(pugi::xml_node facts, const HostDevice& device) {
  const auto is = [&](std::size_t index, unsigned value) { return parse_unsigned(device.numbers[index], 16) == value; };
  if (device.bus == HostDevice::Bus::usb)
    return is(0, facts.child("vendor").attribute("id").as_uint()) &&
           is(1, facts.child("product").attribute("id").as_uint());
  const auto number = [&](const char* name) { return facts.child(name).text().as_uint(); };
  return is(0, number("domain")) && is(1, number("bus")) && is(2, number("slot")) && is(3, number("function"));
}

}  // namespace

bool emulates_tpms(const Connection& connection) {
  return offers(connection, "//tpm/enum[@name='backendModel'][value='emulator']");
}

bool has_secure_firmware(const Connection& connection) {
  return offers(connection, "//loader/enum[@name='secure'][value='yes']");
}

std::string obstacle_to_passing(const Connection& connection, const HostDevice& device) {
  const bool is_usb = device.bus == HostDevice::Bus::usb;
  virNodeDevicePtr* array = nullptr;
  const int count = virConnectListAllNodeDevices(
      connection.get(), &array,
      is_usb ? VIR_CONNECT_LIST_NODE_DEVICES_CAP_USB_DEV : VIR_CONNECT_LIST_NODE_DEVICES_CAP_PCI_DEV);
  // Its driver for the host's devices is optional.
  if (count < 0) return "";
  for (const auto& listed : take_all<DeviceHandle>(array, count)) {
    const auto document = take_xml(virNodeDeviceGetXMLDesc(listed.get(), 0), "describe a device");
    const auto facts = document.document_element().child("capability");
    if (!is_the_device(facts, device)) continue;
    if (is_usb || !facts.child("iommuGroup").empty()) return "";
    return "its IOMMU is off; turn on VT-d or AMD-Vi in its firmware, and boot it with intel_iommu=on";
  }
  return fmt::format("it has no such device; `{}` lists those that it has", is_usb ? "lsusb" : "lspci -D");
}

std::string schema_faults_in(const Connection& connection, const std::string& xml) {
  // libvirt validates only when it defines. The schema allows a slash in a name, which is refused only afterwards.
  const auto document = parse_xml(xml);
  document.document_element().child("name").text() = "k8slab/check";
  const DomainHandle never(
      virDomainDefineXMLFlags(connection.get(), to_text(document).c_str(), VIR_DOMAIN_DEFINE_VALIDATE));
  if (never && virDomainUndefine(never.get()) == 0) return "";
  const std::string message = virGetLastErrorMessage();
  return contains(message, "k8slab/check") ? "" : replace_all(trim(message), "\n", "; ");
}

}  // namespace k8slab
