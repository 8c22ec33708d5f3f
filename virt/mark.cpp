#include "virt/mark.h"

#include "virt/internal.h"

namespace k8slab {
namespace {

constexpr int format_version = 1;

/// libvirt puts the namespace's prefix on every element of metadata that is set on a running domain.
std::string local_name(const pugi::xml_node& element) {
  return split(element.name(), ':').back();
}

pugi::xml_node find_mark(pugi::xml_node root) {
  return root.child("metadata").find_child([](const pugi::xml_node& element) {
    return !element
                .find_attribute(
                    [](const auto& attribute) { return attribute.value() == std::string_view(mark_namespace); })
                .empty();
  });
}

}  // namespace

void write_mark_content(pugi::xml_node element, const Mark& mark) {
  element.append_attribute("version") = format_version;
  element.append_attribute("cluster") = mark.cluster.c_str();
  element.append_attribute("id") = mark.id.c_str();
  element.append_attribute("pool") = mark.pool.c_str();
  for (const auto& [name, value] : mark.facts) add(element, "fact", {{"name", name}, {"value", value}});
  for (const auto& name : mark.volumes) add(element, "volume", {{"name", name}});
  for (const auto& name : mark.filters) add(element, "filter", {{"name", name}});
  for (const auto& entry : mark.reservations) {
    add(element, "reservation",
        {{"network", entry.network},
         {"mac", entry.mac.str()},
         {"address", entry.address.str()},
         {"names", join(entry.names, " ")}});
  }
}

void write_mark(pugi::xml_node root, const Mark& mark) {
  auto metadata = root.child("metadata").empty() ? add(root, "metadata") : root.child("metadata");
  metadata.remove_child(find_mark(root));
  write_mark_content(add(metadata, "k8slab:owner", {{"xmlns:k8slab", mark_namespace}}), mark);
}

std::optional<Mark> read_mark(pugi::xml_node root) {
  const auto stored = find_mark(root);
  if (stored.empty()) return std::nullopt;
  Mark mark{stored.attribute("cluster").value(), stored.attribute("id").value(), stored.attribute("pool").value()};
  mark.is_too_new = stored.attribute("version").as_int() > format_version;
  for (const auto& element : stored.children()) {
    const auto value = [&](const char* attribute) { return std::string(element.attribute(attribute).value()); };
    const std::string kind = local_name(element);
    if (kind == "fact") mark.facts[value("name")] = value("value");
    if (kind == "volume") mark.volumes.insert(value("name"));
    if (kind == "filter") mark.filters.insert(value("name"));
    if (kind == "reservation") {
      mark.reservations.push_back({value("network"), Mac::parse(value("mac")).value_or(Mac()),
                                   Ip::parse(value("address")).value_or(Ip()), split(value("names"), ' ')});
    }
  }
  return mark;
}

bool Mark::is_imported() const {
  return facts.contains(imported_fact);
}

bool Mark::is_of_a_clone() const {
  return facts.contains(clone_of_fact);
}

std::optional<Mark> mark_in(const std::string& xml) {
  const auto document = parse_xml(xml);
  return read_mark(document.document_element());
}

bool belongs_to(const std::optional<Mark>& mark, const std::string& cluster) {
  if (!mark || mark->cluster != cluster) return false;
  if (mark->is_too_new) throw Error("the cluster " + cluster + " was made by a newer k8slab", "Upgrade k8slab.");
  return true;
}

Guest guest_of(const Mark& mark) {
  Guest guest{.name = mark.fact("node"), .blank = mark.fact("image") == "none"};
  for (const Role role : {Role::control_plane, Role::machine}) {
    if (mark.fact("role") == to_string(role)) guest.role = role;
  }
  guest.interfaces.push_back({.address = Ip::parse(mark.fact("address")).value_or(Ip())});
  return guest;
}

}  // namespace k8slab
