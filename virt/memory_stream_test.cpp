#include "virt/memory_stream.h"

#include <gtest/gtest.h>

#include <random>

#include "core/bytes.h"
#include "virt/memory_header.h"

namespace k8slab {
namespace {

using namespace std::string_literals;

constexpr Bytes test_ram = 64 * page_size;

/// Writes a stream as QEMU does, and keeps what the guest's RAM is once that is loaded.
struct StreamWriter {
  explicit StreamWriter(std::string_view ram_name = libvirts_block) {
    bytes = std::string(memory_magic) + "\2\0\0\0\x10"s;
    bytes.resize(memory_fields_size + 16);
    bytes += "QEVM\0\0\0\3\7\0\0\0\3q35\1\0\0\0\2\3ram\0\0\0\0\0\0\0\4"s;
    number((test_ram + page_size) | 0x04);
    name(ram_name);
    number(test_ram);
    name("rom");
    number(page_size);
    end_section();
  }

  void number(std::uint64_t value) {
    for (int shift = 56; shift >= 0; shift -= 8) bytes.push_back(static_cast<char>(value >> shift));
  }
  void name(std::string_view text) { (bytes += static_cast<char>(text.size())) += text; }
  void begin_section(char kind) { (bytes += kind) += "\0\0\0\2"s; }
  void end_section() {
    number(0x10);
    bytes += "\x7e\0\0\0\2"s;
  }
  void page(std::string_view block, Bytes address, char filling) {
    number(address | (filling == 0 ? 0x02 : 0x08) | (block == last_block ? 0x20 : 0));
    if (std::exchange(last_block, block) != block) name(block);
    bytes.append(filling == 0 ? 1 : page_size, filling);
    if (block != "rom") ram.replace(address, page_size, page_size, filling);
  }
  std::string finish() {
    begin_section(3);
    end_section();
    return bytes + "\4the devices";
  }

  std::string bytes;
  std::string ram = std::string(test_ram, '\0');
  std::string last_block;
};

/// Loads a stream in which every record names its block, as those of a rest do.
void load_into(std::string& ram, std::string_view stream, std::size_t gap) {
  for (stream.remove_prefix(gap); stream != "\4the devices";) {
    const auto word = big_endian(stream, 0, 8);
    stream.remove_prefix(8);
    if (word == 0x10) {
      stream.remove_prefix(stream.substr(5).starts_with('\4') ? 5 : 10);
      continue;
    }
    const std::string_view block = stream.substr(1, stream[0]);
    stream.remove_prefix(1 + block.size());
    if (block != "rom") ram.replace(word - word % page_size, page_size, page_size, stream[0]);
    stream.remove_prefix((word & 0x02) != 0 ? 1 : page_size);
  }
}

MemoryRest split_into(std::string& pages, std::string_view stream, std::size_t piece) {
  pages.assign(test_ram, '\0');
  MemorySplitter splitter(test_ram, libvirts_block,
                          [&](Bytes address, std::string_view page) { pages.replace(address, page.size(), page); });
  for (; !stream.empty(); stream.remove_prefix(std::min(piece, stream.size()))) splitter.feed(stream.substr(0, piece));
  return splitter.finish();
}

TEST(MemoryStream, MappedAndJoinedMemoryIsWhatWasSavedHoweverItsPagesCame) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 chance(seed);
    const std::string_view block = seed % 2 == 0 ? libvirts_block : own_block;
    StreamWriter writer(block);
    const auto filling = [&] { return static_cast<char>(chance() % 3 == 0 ? 0 : chance()); };
    writer.begin_section(2);
    for (Bytes address = 0; address < test_ram; address += page_size) {
      writer.page(block, address, filling());
      if (chance() % 8 == 0) writer.page("rom", 0, filling());
      if (chance() % 8 == 0) writer.page(block, chance() % 64 * page_size, filling());
    }
    writer.end_section();

    std::string mapped;
    const MemoryRest rest = split_into(mapped, writer.finish(), 1 + chance() % 9000);
    EXPECT_TRUE(is_all_zeros(std::string_view(mapped).substr(0, 64 * KiB))) << seed;
    std::string whole = rest.bytes.substr(0, rest.gap);
    for (Bytes address = 0; address < test_ram; address += page_size)
      append_page_record(whole, address, std::string_view(mapped).substr(address, page_size));
    whole += rest.bytes.substr(rest.gap);
    EXPECT_EQ(whole.size(), rest.bytes.size() + 64 * page_record_size);
    std::string copied(test_ram, '\0');
    load_into(copied, whole, rest.gap);
    const MemoryRest renamed = with_block_name(rest.bytes, test_ram, own_block);
    load_into(mapped, renamed.bytes, renamed.gap);
    EXPECT_TRUE(mapped == writer.ram && copied == writer.ram) << seed;
    EXPECT_FALSE(contains(renamed.bytes, std::string(libvirts_block)));
    EXPECT_EQ(with_block_name(renamed.bytes, test_ram, libvirts_block).bytes, rest.bytes);
  }
}

TEST(MemoryStream, RefusesWhatItIsNotSureOf) {
  const auto is_refused = [](const std::function<void(StreamWriter&)>& spoil, std::string_view block = libvirts_block) {
    StreamWriter writer(block);
    writer.begin_section(2);
    spoil(writer);
    writer.end_section();
    try {
      std::string pages;
      split_into(pages, writer.finish(), 100);
      return false;
    } catch (const UnknownStream&) {
      return true;
    }
  };
  EXPECT_FALSE(is_refused([](StreamWriter&) {}));
  EXPECT_TRUE(is_refused([](StreamWriter&) {}, "ram-node0"));
  EXPECT_TRUE(is_refused([](StreamWriter& it) { it.number(0x200); })) << "multifd";
  EXPECT_TRUE(is_refused([](StreamWriter& it) { it.number(0x40); })) << "a page's difference";
  EXPECT_TRUE(is_refused([](StreamWriter& it) { it.page("rom", page_size, 1); }));
  EXPECT_TRUE(is_refused([](StreamWriter& it) { it.bytes[16] = 3; })) << "libvirt's version";
  EXPECT_TRUE(is_refused([](StreamWriter& it) { it.bytes.back() = 3; })) << "another section";

  StreamWriter writer;
  const std::size_t before_the_end = writer.bytes.size();
  std::string pages;
  for (std::size_t length = 0; length <= before_the_end; ++length)
    EXPECT_THROW(split_into(pages, writer.bytes.substr(0, length), 7), UnknownStream) << length;
}

}  // namespace
}  // namespace k8slab
