#include "core/qcow2.h"

#include "core/bytes.h"

namespace k8slab {

bool is_whole_qcow2(Bytes length, const std::function<std::string(Bytes, Bytes)>& read) {
  const std::string header = read(0, 80);
  const auto cluster_bits = big_endian(header, 20, 4);
  if (!header.starts_with("QFI\xfb") || header.size() < 48 || cluster_bits < 9 || cluster_bits > 21) return false;
  const bool has_subclusters = big_endian(header, 4, 4) >= 3 && (big_endian(header, 72, 8) & 16) != 0;

  const auto all_entries = [&](Bytes offset, Bytes size, Bytes step, const std::function<bool(Bytes)>& holds) {
    if (offset > length || size > length - offset || size > 32 * MiB) return false;
    const std::string table = read(offset, size);
    for (std::size_t place = 0; place < table.size(); place += step) {
      const std::uint64_t entry = big_endian(table, place, 8);
      const bool is_compressed = (entry >> 62 & 1) != 0;
      const bool is_zero = !is_compressed && (entry & 1) != 0;
      const Bytes target = entry & (is_compressed ? (Bytes{1} << (70 - cluster_bits)) - 1 : 0x00ff'ffff'ffff'fe00);
      if (target != 0 && !is_zero && !holds(target)) return false;
    }
    return true;
  };
  return all_entries(big_endian(header, 40, 8), big_endian(header, 36, 4) * 8, 8, [&](Bytes table) {
    return all_entries(table, Bytes{1} << cluster_bits, has_subclusters ? 16 : 8,
                       [&](Bytes data) { return data < length; });
  });
}

}  // namespace k8slab
