#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "cluster/group.h"
#include "cluster/variables.h"
#include "core/error.h"

namespace k8slab {
namespace {

constexpr int deepest_patch = 20;

/// After the parse, so that a variable's value stays text.
void fill_variables(pugi::xml_node element, const StringMap& variables, int depth) {
  if (depth > deepest_patch) throw UsageError(fmt::format("it is nested more than {} deep", deepest_patch));
  for (auto attribute : element.attributes()) attribute = substitute(attribute.value(), variables).c_str();
  for (auto child : element.children()) {
    child.set_value(substitute(child.value(), variables).c_str());
    fill_variables(child, variables, depth + 1);
  }
}

}  // namespace

std::string read_xml_patch(const Field& field) {
  if (!field) return "";
  if (const std::string line = field.text(); line.starts_with('<') && !contains(line, "\n")) {
    field.fail("write the XML as a block after `xml: |`, or name a file");
    return "";
  }
  const std::string text = field.document_text();
  pugi::xml_document document;
  if (const auto result = document.load_buffer(text.data(), text.size()); !result) {
    const auto line = std::ranges::count(text.substr(0, result.offset), '\n') + 1;
    field.fail(fmt::format("line {} of the XML: {}", line, lower(result.description())));
    return "";
  }
  const auto domain = document.document_element();
  if (domain.name() != std::string_view("domain") || !domain.next_sibling().empty())
    field.fail("expected one <domain> element, around all that is to be added");
  for (const char* own : {"name", "uuid", "genid", "metadata", "memory", "currentMemory", "vcpu"}) {
    if (!domain.child(own).empty()) field.fail(fmt::format("<{}> is k8slab's to set", own));
  }
  try {
    fill_variables(domain, field.variables(), 0);
  } catch (const UsageError& error) {
    field.fail(error.message);
    return "";
  }
  std::ostringstream plain;
  domain.print(plain, "", pugi::format_raw);
  return plain.str();
}

}  // namespace k8slab
