#include "exports/export_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/field.h"
#include "core/stored.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

constexpr int export_version = 1;
constexpr const char* copy_again = "Nothing was changed. Copy it again, or export the snapshot anew.";

bool is_plain_name(const std::string& name) {
  return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string::npos;
}

bool has_its_parts(const ExportContents& contents) {
  std::set<std::string> missing;
  for (const auto& [domain, machine] : contents.snapshot.machines) {
    if (!std::ranges::all_of(machine.disks, [&, it = domain](const auto& disk) { return is_volume_of(disk, it); }))
      return false;
    missing.insert(machine.disks.begin(), machine.disks.end());
    missing.insert(memory_volume_of(domain));
  }
  for (const auto& part : contents.parts) {
    if (!is_plain_name(part.name) || missing.erase(part.name) == 0) return false;
    if (!part.backing.empty()) missing.insert(part.backing);
  }
  return missing.empty();
}

}  // namespace

std::string contents_text(const ExportContents& contents) {
  Json stored{{"version", export_version},
              {"cluster", contents.snapshot.cluster},
              {"snapshot", contents.snapshot.name},
              {"index", Json::parse(index_text(contents.snapshot))}};
  for (const auto& [name, length, backing, is_shared] : contents.parts)
    stored["parts"].push_back({{"name", name}, {"bytes", length}, {"backing", backing}, {"shared", is_shared}});
  return stored.dump();
}

ExportContents parse_contents(const std::string& text, const Path& file) {
  ExportContents contents;
  parse_stored(text, file, export_version, copy_again, [&](const Json& stored) {
    contents.snapshot =
        parse_index(stored.at("snapshot"), stored.at("cluster"), stored.at("index").dump(), file, copy_again);
    for (const auto& part : stored.at("parts"))
      contents.parts.push_back({part.at("name"), part.at("bytes"), part.at("backing"), part.at("shared")});
  });
  if (!is_dns_label(contents.snapshot.cluster) || !is_dns_label(contents.snapshot.name) || !has_its_parts(contents))
    throw damaged_export(file, "its list of parts does not fit its snapshot");
  return contents;
}

Damaged damaged_export(const Path& file, const std::string& reason) {
  return Damaged(fmt::format("{} is damaged: {}", file.string(), reason), copy_again);
}

}  // namespace k8slab
