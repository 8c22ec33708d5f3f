#include "exports/export_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/field.h"
#include "core/bytes.h"
#include "core/stored.h"
#include "virt/volume_names.h"
#include "virt/volume_streams.h"

namespace k8slab {
namespace {

constexpr int export_version = 2;
/// A summary ends with its length, in so many decimal digits.
constexpr std::size_t length_digits = 10;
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
    if (machine.pages) return false;
  }
  for (const auto& part : contents.parts) {
    if (!is_plain_name(part.name) || missing.erase(part.name) == 0) return false;
    if (!part.backing.empty()) missing.insert(part.backing);
  }
  return missing.empty();
}

}  // namespace

void PartTally::add(std::string_view chunk) {
  hasher_.update(chunk);
  gap_ = is_all_zeros(chunk) ? gap_ + chunk.size() : 0;
  if (gap_ <= longest_gap) data_ += chunk.size();
}

void PartTally::add_to(ExportSummary& summary, const std::string& part) {
  summary.digests[part] = hasher_.hex();
  summary.data += data_;
}

std::string summary_frame(const ExportSummary& summary) {
  const std::string text = Json{{"digests", summary.digests}, {"data", summary.data}}.dump();
  // zstd's number for a frame to be skipped, and then its size.
  std::string frame = "\x50\x2a\x4d\x18";
  for (int shift = 0; shift < 32; shift += 8)
    frame.push_back(static_cast<char>((text.size() + length_digits) >> shift));
  return frame + text + fmt::format("{:0{}}", text.size(), length_digits);
}

std::optional<ExportSummary> read_summary(const Path& file) {
  const Bytes size = std::filesystem::file_size(file);
  const Bytes end = size - std::min<Bytes>(size, length_digits);
  const auto length = parse_unsigned(read_part(file, end, length_digits));
  if (!length || *length > std::min(end, largest_listing)) return std::nullopt;
  try {
    const Json stored = Json::parse(read_part(file, end - *length, *length));
    return ExportSummary{stored.at("digests"), stored.at("data")};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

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
