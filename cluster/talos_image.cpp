#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "cluster/catalogue.h"
#include "cluster/sections.h"
#include "core/digest.h"

namespace k8slab {
namespace {

/// Only what YAML's writers leave without quotes.
Strings read_plain_words(const Field& list, const std::string& expected) {
  static const std::regex plain(R"(-?[a-zA-Z][-\w./]*(=([-\w./,:=@+]*[-\w./,=@+])?)?)");
  static const std::regex keyword("y|n|yes|no|on|off|true|false|null");
  const auto parse = [](const std::string& text) {
    return text.size() <= 500 && std::regex_match(text, plain) && !std::regex_match(lower(text), keyword)
               ? std::optional(text)
               : std::nullopt;
  };
  Strings words;
  for (const auto& item : list.items()) {
    if (const auto word = item.parsed(parse, expected)) words.push_back(*word);
  }
  return words;
}

/// Byte for byte as the Image Factory writes it, since the digest of that text is the schematic's id. So the image's
/// URL is known without the network. Empty if the file asks for nothing.
std::string read_schematic(const Field& talos) {
  std::set<std::string> extensions;
  for (const auto& name : read_plain_words(talos["extensions"], "a name such as iscsi-tools"))
    extensions.insert(lower(contains(name, "/") ? name : "siderolabs/" + name));
  const Strings arguments = read_plain_words(talos["kernelArgs"], "one argument, such as net.ifnames=0");
  if (extensions.empty() && arguments.empty()) return "";
  std::string text = "customization:\n";
  if (!arguments.empty()) text += "    extraKernelArgs:\n";
  for (const auto& argument : arguments) text += "        - " + argument + "\n";
  if (!extensions.empty()) text += "    systemExtensions:\n        officialExtensions:\n";
  for (const auto& extension : extensions) text += "            - " + extension + "\n";
  return text;
}

}  // namespace

Source read_factory_image(const Field& talos, Version version) {
  const auto& entry = catalogue().at("talos");
  Source image{.schematic = read_schematic(talos)};
  std::string id = image.schematic->empty() ? entry.at("schematic").text : sha256(*image.schematic);
  if (const Field given = talos["schematic"]; !given.text().empty()) {
    talos.refuse_keys({"extensions", "kernelArgs"}, "talos.schematic stands for these; leave one or the other out");
    id = read_sha256(given);
  }
  const auto filled_in = [&](const std::string& key) {
    return replace_all(replace_all(entry.at(key).text, "{schematic}", id), "{version}", version.str());
  };
  image.location = filled_in("url");
  image.installer = filled_in("installer");
  return image;
}

}  // namespace k8slab
