#include "images/checksums.h"

#include "core/files.h"
#include "core/text.h"

namespace k8slab {
namespace {

std::optional<Checksum> as_checksum(const std::string& word) {
  const std::string hex = lower(word);
  if ((hex.size() != 64 && hex.size() != 128) || hex.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return std::nullopt;
  }
  return Checksum{hex.size() == 64 ? Algorithm::sha256 : Algorithm::sha512, hex};
}

}  // namespace

std::optional<Checksum> find_checksum(const std::string& list, const std::string& file_name) {
  if (auto bare = as_checksum(trim(list))) return bare;
  for (const auto& untrimmed : split(list, '\n')) {
    const std::string line = trim(untrimmed);
    if (contains(line, "(" + file_name + ") = ")) return as_checksum(split(line, ' ').back());
    const auto gap = line.find_first_of(" \t");
    const auto name = line.find_first_not_of(" \t*", gap);
    if (name == std::string::npos || Path(line.substr(name)).filename() != file_name) continue;
    if (auto checksum = as_checksum(line.substr(0, gap))) return checksum;
  }
  return std::nullopt;
}

}  // namespace k8slab
