#include <fmt/format.h>

#include <regex>

#include "cluster/group.h"
#include "cluster/sections.h"
#include "cluster/variables.h"
#include "core/error.h"

namespace k8slab {
namespace {

std::optional<std::string> jinja_in(const Field& item) {
  if (item.is_map()) return std::nullopt;
  std::string text = replace_all(replace_all(item.document_text(), "\xEF\xBB\xBF", ""), "\r\n", "\n");
  text.erase(0, text.find_first_not_of(" \n"));
  const std::string first_line = text.substr(0, std::min<std::size_t>(text.find('\n'), 100));
  if (!std::regex_match(lower(first_line), std::regex(R"(##\s*template:\s*jinja\s*)"))) return std::nullopt;
  if (!contains(text, "\n#cloud-config")) item.fail("a Jinja template needs #cloud-config on its second line");
  return "## template: jinja" + text.substr(first_line.size());
}

std::vector<Customisation> cloud_configs_in(const Field& map) {
  std::vector<Customisation> configs;
  for (const auto& item : map["cloudInit"].items()) {
    if (const auto jinja = jinja_in(item)) {
      configs.push_back({item, jinja});
      continue;
    }
    for (const auto& config : item.documents()) {
      config.refuse_keys({"hostname", "fqdn", "preserve_hostname", "prefer_fqdn_over_hostname"},
                         "k8slab sets the host name; use the group's `name` and the network's `domain`");
      config.refuse_keys({"ssh_keys"}, "k8slab sets and pins the host keys; leave this key out");
      configs.push_back({config});
    }
  }
  return configs;
}

std::vector<Customisation> talos_patches_in(const Field& map) {
  std::vector<Customisation> patches;
  for (const auto& patch : map["talos"]["patches"].documents()) {
    if (!patch["kind"]) patch.allow_keys({"version", "debug", "persist", "machine", "cluster"});
    patches.push_back({patch});
  }
  return patches;
}

/// A template is text, so only a value that can mean nothing to YAML or Jinja may go into it.
std::string filled_template(const Customisation& it, StringMap variables) {
  variables.insert(it.field.variables().begin(), it.field.variables().end());
  for (const auto& [name, value] : variables) {
    if (!has_only(value, "-_./@+=") && contains(*it.jinja, "${" + name + "}"))
      it.field.fail(fmt::format("in a Jinja template, ${{{}}} may hold only letters, digits and - _ . / @ + =", name));
  }
  try {
    return substitute(*it.jinja, variables);
  } catch (const UsageError& error) {
    it.field.fail(error.message);
    return {};
  }
}

}  // namespace

std::vector<Customisation> read_customisations(const Field& map, Distro distro) {
  return traits_of(distro).has_ssh ? cloud_configs_in(map) : talos_patches_in(map);
}

void add_customisations(const std::vector<Customisation>& customisations, Group& group, const Cluster& cluster) {
  for (std::size_t index = 0; index < group.nodes.size(); ++index) {
    auto& node = group.nodes[index];
    const StringMap variables{{"node.name", node.name},
                              {"node.role", to_string(node.role)},
                              {"node.address", node.address().str()},
                              {"node.index", std::to_string(index)}};
    for (const auto& it : customisations) {
      node.customisations.push_back(it.jinja ? Json(filled_template(it, variables)) : it.field.tree(variables));
      if (cluster.distro == Distro::talos) check_talos_patch(it.field, node.customisations.back(), node, cluster);
    }
  }
}

}  // namespace k8slab
