#include "virt/internal.h"

#include <sstream>

#include "core/tasks.h"

namespace k8slab {

Error libvirt_error(const std::string& action) {
  Error error("libvirt could not " + action + ": " + trim(virGetLastErrorMessage()));
  error.hint = advice_on_drivers(error.message);
  const auto says = [&](const char* words) { return contains(error.message, words); };
  if (says("No space left")) {
    error.hint = "Free some space in the pool, as with `k8slab images prune`, and run the command again.";
  } else if (says("Child process (tc")) {
    error.hint =
        "The hypervisor's kernel needs sch_htb, sch_sfq, sch_ingress and act_police to limit a network. `k8slab fault "
        "heal` undoes the attempt.";
  } else if (says("action csum")) {
    error.hint =
        "libvirt's nftables backend needs act_csum in the hypervisor's kernel. Without it, set `firewall_backend = "
        "\"iptables\"` in /etc/libvirt/network.conf, and restart libvirt.";
  } else if (says("keepalive")) {
    error.hint = "libvirtd has been silent for a minute. Once `virsh list` answers, run the command again to carry on.";
  } else if (says("End of file") || says("socket is closed") || says("Connection reset") || says("Broken pipe")) {
    error.hint = "The connection was lost, as when libvirtd restarts. Run the command again to carry on.";
  }
  return error;
}

pugi::xml_document parse_xml(const std::string& xml) {
  pugi::xml_document document;
  document.load_string(xml.c_str());
  return document;
}

pugi::xml_document take_xml(char* text, const std::string& action) {
  const Handle<char, std::free> owner(check(text, action));
  return parse_xml(owner.get());
}

std::string to_text(const pugi::xml_node& node) {
  std::ostringstream text;
  node.print(text, "  ");
  return text.str();
}

pugi::xml_node add(pugi::xml_node parent, const char* name, const Attributes& attributes) {
  auto element = parent.append_child(name);
  for (const auto& [key, value] : attributes) element.append_attribute(key) = value.c_str();
  return element;
}

pugi::xml_node add_text(pugi::xml_node parent, const char* name, const std::string& text,
                        const Attributes& attributes) {
  auto element = add(parent, name, attributes);
  element.text() = text.c_str();
  return element;
}

void add_interface(pugi::xml_node devices, const std::string& network, Mac mac, int mtu, const std::string& filter,
                   bool has_boot_rom, const std::string& model) {
  auto element = add(devices, "interface", {{"type", "network"}});
  add(element, "source", {{"network", network}});
  add(element, "mac", {{"address", mac.str()}});
  add(element, "model", {{"type", model.empty() ? "virtio" : model}});
  if (mtu != 0) add(element, "mtu", {{"size", std::to_string(mtu)}});
  if (!filter.empty()) add(element, "filterref", {{"filter", filter}});
  if (!has_boot_rom) add(element, "rom", {{"enabled", "no"}});
}

DomainHandle find_domain(const Connection& connection, const std::string& name) {
  return DomainHandle(check_lookup(virDomainLookupByName(connection.get(), name.c_str()), VIR_ERR_NO_DOMAIN,
                                   "look up the domain " + name));
}

DomainHandle existing_domain(const Connection& connection, const std::string& name) {
  return DomainHandle(check(virDomainLookupByName(connection.get(), name.c_str()), "find the domain " + name));
}

pugi::xml_document read_xml(const DomainHandle& domain, unsigned flags) {
  const std::string name = virDomainGetName(domain.get());
  char* text = nullptr;
  // libvirt 11 waits for a save or a restore of the domain, and gives up after 30 seconds.
  for (int tries = 0; tries < 10; ++tries, check_cancelled()) {
    text = virDomainGetXMLDesc(domain.get(), flags);
    if (text != nullptr || virGetLastErrorCode() != VIR_ERR_OPERATION_TIMEOUT) break;
  }
  return take_xml(text, "read the domain " + name);
}

NetworkHandle find_network(const Connection& connection, const std::string& name) {
  return NetworkHandle(check_lookup(virNetworkLookupByName(connection.get(), name.c_str()), VIR_ERR_NO_NETWORK,
                                    "look up the network " + name));
}

}  // namespace k8slab
