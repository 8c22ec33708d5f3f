#include "virt/internal.h"

#include <sstream>

namespace k8slab {

Error libvirt_error(const std::string& action) {
  Error error("libvirt could not " + action + ": " + trim(virGetLastErrorMessage()));
  const auto says = [&](const char* words) { return contains(error.message, words); };
  if (says("No space left")) {
    error.hint = "Free some space in the pool, as with `k8slab images prune`, and run the command again.";
  } else if (says("Child process (tc")) {
    error.hint =
        "The hypervisor's kernel needs sch_htb, sch_sfq, sch_ingress and act_police to limit a network. `k8slab fault "
        "heal` undoes the attempt.";
  } else if (says("keepalive")) {
    error.hint = "libvirtd has been silent for a minute. Once `virsh list` answers, run the command again to carry on.";
  } else if (says("End of file") || says("socket is closed") || says("Connection reset") || says("Broken pipe")) {
    error.hint = "The connection was lost, as when libvirtd restarts. Run the command again to carry on.";
  }
  return error;
}

pugi::xml_document take_xml(char* text, const std::string& action) {
  const Handle<char, std::free> owner(check(text, action));
  pugi::xml_document document;
  document.load_string(owner.get());
  return document;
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

DomainHandle find_domain(const Connection& connection, const std::string& name) {
  return DomainHandle(check_lookup(virDomainLookupByName(connection.get(), name.c_str()), VIR_ERR_NO_DOMAIN,
                                   "look up the domain " + name));
}

DomainHandle existing_domain(const Connection& connection, const std::string& name) {
  return DomainHandle(check(virDomainLookupByName(connection.get(), name.c_str()), "find the domain " + name));
}

pugi::xml_document read_xml(const DomainHandle& domain, unsigned flags) {
  const std::string name = virDomainGetName(domain.get());
  return take_xml(virDomainGetXMLDesc(domain.get(), flags), "read the domain " + name);
}

NetworkHandle find_network(const Connection& connection, const std::string& name) {
  return NetworkHandle(check_lookup(virNetworkLookupByName(connection.get(), name.c_str()), VIR_ERR_NO_NETWORK,
                                    "look up the network " + name));
}

}  // namespace k8slab
