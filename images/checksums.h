#pragma once

#include <optional>
#include <string>

#include "core/digest.h"

namespace k8slab {

struct Checksum {
  Algorithm algorithm = Algorithm::sha256;
  std::string hex;
};

/// Finds a file's checksum in a publisher's list: `sha256sum` or BSD lines, signed or not, or one bare digest.
std::optional<Checksum> find_checksum(const std::string& list, const std::string& file_name);

}  // namespace k8slab
