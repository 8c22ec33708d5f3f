#include "virt/backing_header.h"

#include <algorithm>

#include "core/bytes.h"

namespace k8slab {

bool set_backing_file(std::string& start, const Path& backing) {
  constexpr std::size_t longest_name = 1023;
  const std::string name = backing;
  const Bytes offset = big_endian(start, 8, 8);
  const Bytes old_size = big_endian(start, 16, 4);
  // The name is the last thing in the first cluster.
  const Bytes end = std::min<Bytes>(start.size(), Bytes{1} << std::min<Bytes>(big_endian(start, 20, 4), 21));
  if (!start.starts_with("QFI\xfb") || offset < 72 || offset > end || name.size() > longest_name ||
      std::max<Bytes>(old_size, name.size()) > end - offset)
    return false;
  start.replace(offset, old_size, old_size, '\0');
  start.replace(offset, name.size(), name);
  for (std::size_t place = 0; place < 4; ++place) start[19 - place] = static_cast<char>(name.size() >> (8 * place));
  return true;
}

}  // namespace k8slab
