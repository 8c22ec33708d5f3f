#include "virt/volume_checks.h"

#include <algorithm>

#include "core/bytes.h"

namespace k8slab {
namespace {

bool is_intact_iso(const Pool& pool, const std::string& volume) {
  constexpr Bytes sector = 2 * KiB;
  const std::string descriptor = pool.read(volume, 16 * sector, sector);
  return descriptor.starts_with("\1CD001") && big_endian(descriptor, 84, 4) * sector <= pool.length(volume);
}

/// QEMU writes data before the entry that points to it, so even after a crash no entry points past the end.
bool is_intact_qcow2(const Pool& pool, const std::string& volume) {
  const Bytes length = pool.length(volume);
  const std::string header = pool.read(volume, 0, 48);
  const auto cluster_bits = big_endian(header, 20, 4);
  if (!header.starts_with("QFI\xfb") || header.size() < 48 || cluster_bits > 21) return false;

  const auto all_entries = [&](Bytes offset, Bytes size, const std::function<bool(Bytes)>& holds) {
    if (offset + size > length) return false;
    const std::string table = pool.read(volume, offset, size);
    for (std::size_t place = 0; place < table.size(); place += 8) {
      const std::uint64_t entry = big_endian(table, place, 8);
      const bool is_zero_or_compressed = (entry & 0x4000'0000'0000'0001) != 0;
      const Bytes target = entry & 0x00ff'ffff'ffff'fe00;
      if (target != 0 && !is_zero_or_compressed && !holds(target)) return false;
    }
    return true;
  };
  return all_entries(big_endian(header, 40, 8), big_endian(header, 36, 4) * 8, [&](Bytes table) {
    return all_entries(table, Bytes{1} << cluster_bits, [&](Bytes data) { return data < length; });
  });
}

}  // namespace

bool is_intact(const Pool& pool, const std::string& volume) {
  return pool.has_whole(volume) && (volume.ends_with(".iso") ? is_intact_iso : is_intact_qcow2)(pool, volume);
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
