#include "virt/live_devices.h"

#include "virt/filters.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

/// `edit` gets each running interface, its stored twin, and its place in the list.
void edit_interfaces(const Connection& connection, const std::string& name,
                     const std::function<void(pugi::xml_node, pugi::xml_node, std::size_t)>& edit) {
  const auto domain = existing_domain(connection, name);
  const auto running = read_xml(domain);
  const auto stored = read_xml(domain, VIR_DOMAIN_XML_INACTIVE);
  const auto interfaces = running.select_nodes("/domain/devices/interface");
  const auto twins = stored.select_nodes("/domain/devices/interface");
  for (std::size_t index = 0; index < std::min(interfaces.size(), twins.size()); ++index) {
    edit(interfaces[index].node(), twins[index].node(), index);
    check(virDomainUpdateDeviceFlags(domain.get(), to_text(interfaces[index].node()).c_str(), VIR_DOMAIN_AFFECT_LIVE),
          "change an interface of " + name);
  }
}

pugi::xml_node replace_child(pugi::xml_node parent, const char* name, const Attributes& attributes = {}) {
  parent.remove_child(name);
  return add(parent, name, attributes);
}

}  // namespace

void reset_domain(const Connection& connection, const std::string& name) {
  check(virDomainReset(existing_domain(connection, name).get(), 0), "reset " + name);
}

void unplug_interfaces(const Connection& connection, const std::string& name, std::optional<Mac> spared) {
  edit_interfaces(connection, name, [&](auto live, auto, auto) {
    const bool is_spared = Mac::parse(live.child("mac").attribute("address").value()) == spared;
    replace_child(live, "link", {{"state", is_spared ? "up" : "down"}});
  });
}

void attach_device(const Connection& connection, const std::string& name, const std::string& xml) {
  check(virDomainAttachDeviceFlags(existing_domain(connection, name).get(), xml.c_str(), VIR_DOMAIN_AFFECT_LIVE),
        "add a device to " + name);
}

void limit_disks(const Connection& connection, const std::string& name, Bytes rate) {
  const auto domain = existing_domain(connection, name);
  virTypedParameter limit{VIR_DOMAIN_BLOCK_IOTUNE_TOTAL_BYTES_SEC, VIR_TYPED_PARAM_ULLONG, {.ul = rate}};
  const auto running = read_xml(domain);
  for (const auto& target : running.select_nodes("/domain/devices/disk[not(readonly)]/target/@dev")) {
    check(virDomainSetBlockIoTune(domain.get(), target.attribute().value(), &limit, 1, VIR_DOMAIN_AFFECT_LIVE),
          "limit a disk of " + name);
  }
}

void limit_interfaces(const Connection& connection, const std::string& name, Bytes rate) {
  edit_interfaces(connection, name, [&](auto live, auto, auto) {
    auto bandwidth = replace_child(live, "bandwidth");
    for (const char* direction : {"inbound", "outbound"})
      add(bandwidth, direction, {{"average", std::to_string(rate / KiB)}});
  });
}

std::string cut_filter_name(const std::string& domain, std::size_t index) {
  return "k8slab." + domain + ".cut." + std::to_string(index);
}

void cut_off(const Connection& connection, const std::string& name, const std::vector<Mac>& senders) {
  edit_interfaces(connection, name, [&](auto live, auto stored, std::size_t index) {
    const std::string filter_name = cut_filter_name(name, index);
    pugi::xml_document document;
    auto filter = add(document, "filter", {{"name", filter_name}, {"chain", "root"}});
    for (const auto& sender : senders) {
      add(add(filter, "rule", {{"action", "drop"}, {"direction", "in"}, {"priority", "-900"}}), "mac",
          {{"srcmacaddr", sender.str()}});
    }
    // An interface has one filter, so the network's `allow` rules go inside this one.
    filter.append_copy(stored.child("filterref"));
    define_filter(connection, filter_name, to_text(document));
    replace_child(live, "filterref", {{"filter", filter_name}});
  });
}

void heal_interfaces(const Connection& connection, const std::string& name) {
  edit_interfaces(connection, name, [](auto live, auto stored, auto) {
    replace_child(live, "link", {{"state", "up"}});
    for (const char* setting : {"bandwidth", "filterref"}) {
      live.remove_child(setting);
      live.append_copy(stored.child(setting));
    }
  });
}

}  // namespace k8slab
