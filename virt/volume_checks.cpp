#include "virt/volume_checks.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/qcow2.h"

namespace k8slab {
namespace {

bool is_intact_iso(const Pool& pool, const std::string& volume) {
  constexpr Bytes sector = 2 * KiB;
  const std::string descriptor = pool.read(volume, 16 * sector, sector);
  return descriptor.starts_with("\1CD001") && big_endian(descriptor, 84, 4) * sector <= pool.length(volume);
}

}  // namespace

bool has_whole_tables(const Pool& pool, const std::string& volume) {
  return is_whole_qcow2(pool.length(volume), [&](Bytes offset, Bytes size) { return pool.read(volume, offset, size); });
}

bool is_intact(const Pool& pool, const std::string& volume) {
  return pool.has_whole(volume) && (volume.ends_with(".iso") ? is_intact_iso : has_whole_tables)(pool, volume);
}

Strings backing_chain(const Pool& pool, const std::string& disk) {
  Strings chain;
  for (Path file = pool.backing_of(disk);
       file.parent_path() == pool.folder() && std::ranges::count(chain, file.filename().string()) == 0;
       file = pool.backing_of(chain.back())) {
    chain.push_back(file.filename());
  }
  return chain;
}

}  // namespace k8slab
