#include <fmt/format.h>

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
                    [](const auto& attribute) { return attribute.value() == std::string_view(owner_namespace); })
                .empty();
  });
}

}  // namespace

void write_owner_content(pugi::xml_node element, const Owner& owner) {
  element.append_attribute("version") = format_version;
  element.append_attribute("cluster") = owner.cluster.c_str();
  element.append_attribute("id") = owner.id.c_str();
  element.append_attribute("pool") = owner.pool.c_str();
  for (const auto& [name, value] : owner.facts) add(element, "fact", {{"name", name}, {"value", value}});
  for (const auto& name : owner.volumes) add(element, "volume", {{"name", name}});
  for (const auto& name : owner.filters) add(element, "filter", {{"name", name}});
  for (const auto& entry : owner.reservations) {
    add(element, "reservation",
        {{"network", entry.network},
         {"mac", entry.mac.str()},
         {"address", entry.address.str()},
         {"names", join(entry.names, " ")}});
  }
}

void write_owner(pugi::xml_node root, const Owner& owner) {
  auto metadata = root.child("metadata").empty() ? add(root, "metadata") : root.child("metadata");
  metadata.remove_child(find_mark(root));
  write_owner_content(add(metadata, "k8slab:owner", {{"xmlns:k8slab", owner_namespace}}), owner);
}

std::optional<Owner> read_owner(pugi::xml_node root) {
  const auto mark = find_mark(root);
  if (mark.empty()) return std::nullopt;
  if (mark.attribute("version").as_int() > format_version) {
    throw Error(fmt::format("{} was made by a newer k8slab", root.child_value("name")), "Upgrade k8slab.");
  }
  Owner owner{mark.attribute("cluster").value(), mark.attribute("id").value(), mark.attribute("pool").value()};
  for (const auto& element : mark.children()) {
    const auto value = [&](const char* attribute) { return std::string(element.attribute(attribute).value()); };
    const std::string kind = local_name(element);
    if (kind == "fact") owner.facts[value("name")] = value("value");
    if (kind == "volume") owner.volumes.insert(value("name"));
    if (kind == "filter") owner.filters.insert(value("name"));
    if (kind == "reservation") {
      owner.reservations.push_back({value("network"), Mac::parse(value("mac")).value_or(Mac()),
                                    Ip::parse(value("address")).value_or(Ip()), split(value("names"), ' ')});
    }
  }
  return owner;
}

}  // namespace k8slab
