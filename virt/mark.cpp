#include "virt/mark.h"

#include <utility>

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
  for (const auto& [name, value] : facts_of(mark)) add(element, "fact", {{"name", name}, {"value", value}});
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
  StringMap facts;
  for (const auto& element : stored.children()) {
    const auto value = [&](const char* attribute) { return std::string(element.attribute(attribute).value()); };
    const std::string kind = local_name(element);
    if (kind == "fact") facts[value("name")] = value("value");
    if (kind == "volume") mark.volumes.insert(value("name"));
    if (kind == "filter") mark.filters.insert(value("name"));
    if (kind == "reservation") {
      mark.reservations.push_back({value("network"), Mac::parse(value("mac")).value_or(Mac()),
                                   Ip::parse(value("address")).value_or(Ip()), split(value("names"), ' ')});
    }
  }
  return with_facts(std::move(mark), std::move(facts));
}

void Mark::note(const StringMap& changed_settings) {
  for (const auto& [name, value] : changed_settings) settings[name] = value;
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
}

StringMap facts_of(const Mark& mark) {
  const auto flag = [](bool is_set) { return is_set ? "true" : ""; };
  const auto text = [](const std::optional<Ip>& address) { return address ? address->str() : ""; };
  const Descent clone = mark.clone.value_or(Descent());
  const auto& ttl = mark.lifetime.ttl;
  StringMap facts{{"domain", mark.domain},
                  {"network", mark.network},
                  {"expires", mark.lifetime.expires},
                  {"ttl", ttl ? std::to_string(ttl->count() / 1000) + "s" : ""},
                  {"runner", mark.lifetime.runner},
                  {"kept", flag(mark.lifetime.is_kept)},
                  {"clone.of", clone.source},
                  {"clone.origin", clone.origin},
                  {"clone.api", text(clone.inner_api)},
                  {"clone.unfinished", flag(clone.is_unfinished)},
                  {"imported", flag(mark.is_imported)},
                  {"address", text(mark.address)},
                  {"api", text(mark.api)},
                  {"agent", flag(mark.agent != Agent::none)},
                  {"agent.scripts", flag(mark.agent == Agent::scripts)},
                  {"outside etcd", flag(mark.is_outside_etcd)},
                  {"clock behind", flag(mark.is_clock_behind)},
                  {"kernel untried", flag(mark.is_kernel_untried)},
                  {"unused devices", flag(mark.has_unused_devices)},
                  {"faults", join(mark.faults, ",")}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  facts.insert(mark.settings.begin(), mark.settings.end());
  return facts;
}

Mark with_facts(Mark mark, StringMap facts) {
  const auto take = [&](const char* name) { return std::exchange(facts[name], ""); };
  const auto take_flag = [&](const char* name) { return !take(name).empty(); };
  mark.network = take("network");
  // That of a network is its DNS domain, which is a setting.
  if (mark.network.empty()) mark.domain = take("domain");
  mark.lifetime = {take("expires"), parse_duration(take("ttl")), take("runner"), take_flag("kept")};
  const Descent clone{take("clone.of"), take("clone.origin"), Ip::parse(take("clone.api")),
                      take_flag("clone.unfinished")};
  if (!clone.source.empty()) mark.clone = clone;
  mark.is_imported = take_flag("imported");
  mark.address = Ip::parse(take("address"));
  mark.api = Ip::parse(take("api"));
  const Agent kind = take_flag("agent.scripts") ? Agent::scripts : Agent::fixed_requests;
  mark.agent = take_flag("agent") ? kind : Agent::none;
  mark.is_outside_etcd = take_flag("outside etcd");
  mark.is_clock_behind = take_flag("clock behind");
  mark.is_kernel_untried = take_flag("kernel untried");
  mark.has_unused_devices = take_flag("unused devices");
  mark.faults = split(take("faults"), ',');
  std::erase(mark.faults, "");
  mark.note(facts);
  return mark;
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

}  // namespace k8slab
