#include "virt/memory_stream.h"

#include <fmt/format.h>

#include <utility>

#include "core/bytes.h"
#include "virt/memory_header.h"

namespace k8slab {
namespace {

namespace qemu {

constexpr std::string_view magic_and_version{"QEVM\0\0\0\3", 8};

// What may begin between sections.
constexpr unsigned first_section = 0x01;
constexpr unsigned further_section = 0x02;
constexpr unsigned last_section = 0x03;
constexpr unsigned configuration = 0x07;
constexpr unsigned command = 0x08;
constexpr unsigned footer = 0x7e;

// A record of RAM has these in the low bits of an address.
constexpr unsigned zero_page = 0x02;
constexpr unsigned list_of_blocks = 0x04;
constexpr unsigned page = 0x08;
constexpr unsigned end_of_section = 0x10;
constexpr unsigned same_block = 0x20;

constexpr unsigned ram_version = 4;

}  // namespace qemu

/// Firmware, video memory, the devices, and pages that were sent twice.
constexpr Bytes largest_rest = 64 * MiB;

void expect_known(bool is_known, std::string_view what) {
  if (!is_known) throw UnknownStream(fmt::format("QEMU saved it in a way that k8slab does not know ({})", what));
}

void append_number(std::string& bytes, std::uint64_t number) {
  for (int shift = 56; shift >= 0; shift -= 8) bytes.push_back(static_cast<char>(number >> shift));
}

void append_name(std::string& bytes, std::string_view name) {
  bytes.push_back(static_cast<char>(name.size()));
  bytes += name;
}

bool is_guests_ram(std::string_view block) {
  return block == libvirts_block || block == own_block;
}

}  // namespace

/// Past the end it gives zeros and empty texts.
class MemorySplitter::Cursor {
 public:
  explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

  std::string_view take(std::size_t size) {
    has_run_out_ = has_run_out_ || size > bytes_.size() - used_;
    if (has_run_out_) return {};
    used_ += size;
    return bytes_.substr(used_ - size, size);
  }
  std::uint64_t number(std::size_t size) { return big_endian(take(size), 0, size); }
  std::string_view name() { return take(number(1)); }
  bool has_run_out() const { return has_run_out_; }
  std::string_view taken() const { return bytes_.substr(0, used_); }

 private:
  std::string_view bytes_;
  std::size_t used_ = 0;
  bool has_run_out_ = false;
};

MemorySplitter::MemorySplitter(Bytes ram, std::string_view block, BlockSink take)
    : ram_(ram), ram_block_(block), take_(std::move(take)) {}

void MemorySplitter::keep(const Cursor& cursor, Expecting next) {
  if (cursor.has_run_out()) return;
  rest_.bytes += cursor.taken();
  expecting_ = next;
}

std::string_view MemorySplitter::name_in_rest(std::string_view block) const {
  return is_guests_ram(block) ? ram_block_ : block;
}

void MemorySplitter::read_header(Cursor& cursor) {
  const auto size = memory_header_size(cursor.take(memory_fields_size));
  if (cursor.has_run_out()) return;
  expect_known(size.has_value(), "libvirt's header");
  cursor.take(size.value_or(0) - memory_fields_size);
  keep(cursor, Expecting::preamble);
}

void MemorySplitter::read_preamble(Cursor& cursor) {
  const std::string_view start = cursor.take(qemu::magic_and_version.size());
  expect_known(cursor.has_run_out() || start == qemu::magic_and_version, "compressed, or of another version");
  keep(cursor, Expecting::section);
}

void MemorySplitter::read_section(Cursor& cursor) {
  const auto kind = cursor.number(1);
  if (kind == qemu::configuration || kind == qemu::command) {
    if (kind == qemu::command) cursor.number(2);
    const auto size = cursor.number(kind == qemu::command ? 2 : 4);
    expect_known(size <= page_size, "a long command");
    cursor.take(size);
    return keep(cursor, Expecting::section);
  }
  const auto section = cursor.number(4);
  bool is_ram = section == section_ && (kind == qemu::further_section || kind == qemu::last_section);
  if (kind == qemu::first_section) {
    const std::string_view name = cursor.name();
    cursor.number(4);
    is_ram = cursor.number(4) == qemu::ram_version && name == "ram" && !section_;
  }
  if (cursor.has_run_out()) return;
  expect_known(is_ram, fmt::format("a section of kind {}", kind));
  section_ = section;
  is_last_section_ = kind == qemu::last_section;
  keep(cursor, Expecting::record);
}

void MemorySplitter::read_blocks(Cursor& cursor, Bytes total) {
  std::string list(cursor.taken());
  decltype(block_sizes_) sizes;
  int matches = 0;
  for (Bytes left = total; left > 0;) {
    const std::string_view name = cursor.name();
    const Bytes size = cursor.number(8);
    if (cursor.has_run_out()) return;
    expect_known(size > 0 && size <= left && sizes.size() < 256 && sizes.emplace(name, size).second, "its blocks");
    if (is_guests_ram(name)) matches += size == ram_ ? 1 : 2;
    append_name(list, name_in_rest(name));
    append_number(list, size);
    left -= size;
  }
  expect_known(matches == 1 && block_sizes_.empty(), "its RAM is not one block");
  block_sizes_ = std::move(sizes);
  rest_.bytes += list;
  rest_.gap = rest_.bytes.size();
}

void MemorySplitter::read_page(Cursor& cursor, Bytes address, unsigned flags) {
  const bool is_same_block = (flags & qemu::same_block) != 0;
  const std::string_view block = is_same_block ? block_ : cursor.name();
  const bool is_zero_page = (flags & qemu::zero_page) != 0;
  const std::string_view content = cursor.take(is_zero_page ? 1 : page_size);
  if (cursor.has_run_out()) return;
  const auto size = block_sizes_.find(block);
  expect_known(size != block_sizes_.end() && address < size->second && (!is_zero_page || is_all_zeros(content)),
               "a page outside its block");
  if (!is_same_block) block_ = block;

  // A page that comes again stays in the rest, and so is loaded over its earlier content.
  if (take_ && is_guests_ram(block_) && address >= next_to_take_) {
    next_to_take_ = address + page_size;
    if (!is_all_zeros(content)) take_(address, content);
    return;
  }
  // Each names its block, since the one before it may be gone.
  append_number(rest_.bytes, address | (flags & ~qemu::same_block));
  append_name(rest_.bytes, name_in_rest(block_));
  rest_.bytes += content;
}

void MemorySplitter::read_record(Cursor& cursor) {
  const auto word = cursor.number(8);
  if (cursor.has_run_out()) return;
  const auto flags = static_cast<unsigned>(word % page_size);
  if (word == qemu::end_of_section) return keep(cursor, Expecting::footer);
  if (flags == qemu::list_of_blocks) return read_blocks(cursor, word - flags);
  const unsigned kind = flags & ~qemu::same_block;
  if (kind != qemu::page && kind != qemu::zero_page) expect_known(false, fmt::format("a record of kind {:#x}", kind));
  read_page(cursor, word - flags, flags);
}

void MemorySplitter::read_footer(Cursor& cursor) {
  const auto kind = cursor.number(1);
  const auto section = cursor.number(4);
  expect_known(cursor.has_run_out() || (kind == qemu::footer && section == section_), "the end of a section");
  keep(cursor, is_last_section_ ? Expecting::devices : Expecting::section);
}

void MemorySplitter::feed(std::string_view chunk) {
  std::string_view bytes = unread_.append(chunk);
  while (expecting_ != Expecting::devices) {
    Cursor cursor(bytes);
    switch (expecting_) {
      case Expecting::header:
        read_header(cursor);
        break;
      case Expecting::preamble:
        read_preamble(cursor);
        break;
      case Expecting::section:
        read_section(cursor);
        break;
      case Expecting::record:
        read_record(cursor);
        break;
      default:
        read_footer(cursor);
    }
    if (cursor.has_run_out()) break;
    bytes.remove_prefix(cursor.taken().size());
  }
  if (expecting_ == Expecting::devices) rest_.bytes += std::exchange(bytes, {});
  unread_.erase(0, unread_.size() - bytes.size());
  expect_known(rest_.bytes.size() <= largest_rest, "too much of it is not the guest's RAM");
}

MemoryRest MemorySplitter::finish() {
  expect_known(expecting_ == Expecting::devices && !block_sizes_.empty(), "it ends early");
  return std::move(rest_);
}

MemoryRest with_block_name(std::string_view rest, Bytes ram, std::string_view block) {
  MemorySplitter splitter(ram, block, {});
  splitter.feed(rest);
  return splitter.finish();
}

void append_page_record(std::string& records, Bytes address, std::string_view page) {
  append_number(records, address | qemu::page);
  append_name(records, libvirts_block);
  records += page;
}

}  // namespace k8slab
