#pragma once

#include "core/error.h"
#include "virt/volume_streams.h"

// Saved memory is libvirt's header and then QEMU's stream: the pages of each block of RAM, and the devices' state.
// QEMU's loader does not miss a page that never comes, so the guest's pages can be put in a file for QEMU to map.

namespace k8slab {

inline constexpr Bytes page_size = 4 * KiB;

/// The stream's name for the guest's RAM. libvirt owns the first, so a machine that k8slab gives its RAM has the other.
inline constexpr std::string_view libvirts_block = "pc.ram";
inline constexpr std::string_view own_block = "k8slab.ram";

/// The memory is damaged, or has records that k8slab does not know.
struct UnknownStream : Error {
  using Error::Error;
};

/// Saved memory without the pages that were taken out.
struct MemoryRest {
  std::string bytes;
  /// Where those go to make it whole.
  std::size_t gap = 0;
};

/// Reads saved memory as it comes, and throws `UnknownStream` at anything that it is not sure of.
class MemorySplitter {
 public:
  /// `ram` is the size of the guest's RAM, which the rest will call `block`. `take` gets the pages that are not all
  /// zeros, at rising addresses. Without it, all pages stay in the rest.
  MemorySplitter(Bytes ram, std::string_view block, BlockSink take);

  void feed(std::string_view chunk);
  MemoryRest finish();

 private:
  enum class Expecting { header, preamble, section, record, footer, devices };
  class Cursor;

  /// Each of these reads one item, unless the cursor runs out. It has no effect then.
  void read_header(Cursor& cursor);
  void read_preamble(Cursor& cursor);
  void read_section(Cursor& cursor);
  void read_record(Cursor& cursor);
  void read_blocks(Cursor& cursor, Bytes total);
  void read_page(Cursor& cursor, Bytes address, unsigned flags);
  void read_footer(Cursor& cursor);
  void keep(const Cursor& cursor, Expecting next);
  std::string_view name_in_rest(std::string_view block) const;

  Bytes ram_;
  std::string ram_block_;
  BlockSink take_;
  /// libvirt guesses a volume's format from its start, so the guest must have no say in that.
  Bytes next_to_take_ = 64 * KiB;
  Expecting expecting_ = Expecting::header;
  std::optional<std::uint64_t> section_;
  bool is_last_section_ = false;
  std::map<std::string, Bytes, std::less<>> block_sizes_;
  std::string block_;
  std::string unread_;
  MemoryRest rest_;
};

/// The rest again, with this name for the guest's RAM.
MemoryRest with_block_name(std::string_view rest, Bytes ram, std::string_view block);

/// Appends what puts a page back, for the gap of a rest that has libvirt's name for the guest's RAM.
void append_page_record(std::string& records, Bytes address, std::string_view page);
inline constexpr Bytes page_record_size = 8 + 1 + libvirts_block.size() + page_size;

}  // namespace k8slab
