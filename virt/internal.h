#pragma once

// For this folder only: libvirt's and pugixml's types stay inside it.

#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <pugixml.hpp>

#include <array>
#include <cstdlib>

#include "core/error.h"
#include "core/handle.h"
#include "virt/connection.h"
#include "virt/mark.h"
#include "virt/memory_mapping.h"

namespace k8slab {

using DomainHandle = Handle<virDomain, virDomainFree>;
using NetworkHandle = Handle<virNetwork, virNetworkFree>;

/// The calling thread's last libvirt error, as the failure to do `action`.
Error libvirt_error(const std::string& action);

inline void check(int status, const std::string& action) {
  if (status < 0) throw libvirt_error(action);
}

/// For the calls that answer 1, 0, or -1 for a failure.
inline bool check_true(int answer, const std::string& action) {
  check(answer, action);
  return answer == 1;
}

template <typename T>
T* check(T* result, const std::string& action) {
  if (result == nullptr) throw libvirt_error(action);
  return result;
}

/// Lets a lookup fail with the code that means "there is none".
template <typename T>
T* check_lookup(T* result, virErrorNumber absent, const std::string& action) {
  return result == nullptr && virGetLastErrorCode() == absent ? nullptr : check(result, action);
}

/// Takes over each element of an array that libvirt allocated, and frees the array.
template <typename Owned, typename T>
std::vector<Owned> take_all(T** array, int count) {
  const Handle<T*, std::free> owner(array);
  return std::vector<Owned>(array, array + count);
}

/// Those of a filtered list, which spares a call for each object.
template <typename Object, typename Free>
std::set<std::string> names_of(const std::vector<std::unique_ptr<Object, Free>>& objects,
                               const char* (*get_name)(Object*)) {
  std::set<std::string> names;
  for (const auto& object : objects) names.emplace(get_name(object.get()));
  return names;
}

pugi::xml_document parse_xml(const std::string& xml);
/// Parses and frees a document that libvirt returned.
pugi::xml_document take_xml(char* text, const std::string& action);
std::string to_text(const pugi::xml_node& node);

template <typename Object, typename Free>
std::string uuid_of(const std::unique_ptr<Object, Free>& object, int (*get_uuid)(Object*, char*)) {
  std::array<char, VIR_UUID_STRING_BUFLEN> uuid{};
  check(get_uuid(object.get(), uuid.data()), "read a UUID");
  return uuid.data();
}

/// libvirt replaces a definition only by one that has the same UUID.
template <typename Object, typename Free>
std::string with_uuid_of(const std::unique_ptr<Object, Free>& earlier, int (*get_uuid)(Object*, char*),
                         const std::string& xml) {
  if (!earlier) return xml;
  const auto document = parse_xml(xml);
  document.document_element().append_child("uuid").text() = uuid_of(earlier, get_uuid).c_str();
  return to_text(document);
}

using Attributes = std::vector<std::pair<const char*, std::string>>;
pugi::xml_node add(pugi::xml_node parent, const char* name, const Attributes& attributes = {});
pugi::xml_node add_text(pugi::xml_node parent, const char* name, const std::string& text,
                        const Attributes& attributes = {});

inline constexpr const char* qemu_namespace = "http://libvirt.org/schemas/domain/qemu/1.0";
inline constexpr const char* mark_namespace = "urn:k8slab";

/// Writes or reads the mark in the <metadata> of a domain's or a network's root element.
void write_mark(pugi::xml_node root, const Mark& mark);
void write_mark_content(pugi::xml_node element, const Mark& mark);
std::optional<Mark> read_mark(pugi::xml_node root);
std::optional<Resumption> read_resumption(pugi::xml_node domain);

void add_interface(pugi::xml_node devices, const std::string& network, Mac mac, int mtu, const std::string& filter,
                   bool has_boot_rom = false, const std::string& model = {});
pugi::xml_node add_dhcp_host(pugi::xml_node parent, const Reservation& entry);
pugi::xml_node add_dns_host(pugi::xml_node parent, const Reservation& entry);

DomainHandle find_domain(const Connection& connection, const std::string& name);
DomainHandle existing_domain(const Connection& connection, const std::string& name);
/// As it runs, unless the flags ask for another form.
pugi::xml_document read_xml(const DomainHandle& domain, unsigned flags = 0);
NetworkHandle find_network(const Connection& connection, const std::string& name);

}  // namespace k8slab
