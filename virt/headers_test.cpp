#include <gtest/gtest.h>

#include <cstring>

#include "core/bytes.h"
#include "virt/backing_header.h"
#include "virt/memory_header.h"

namespace k8slab {
namespace {

using namespace std::string_literals;

std::string memory_header(std::uint32_t version, const std::string& xml, const std::string& cookie,
                          std::uint32_t room) {
  const std::array<std::uint32_t, 19> fields{version, room, 1, 0,
                                             cookie.empty() ? 0 : static_cast<std::uint32_t>(xml.size() + 1)};
  std::string header(memory_magic);
  header.resize(memory_fields_size);
  std::memcpy(&header[memory_magic.size()], fields.data(), sizeof fields);
  header += xml + '\0' + cookie;
  header.resize(memory_fields_size + room);
  return header;
}

TEST(MemoryHeader, TakesLongerAndShorterXmlAndKeepsItsCookieAndItsSize) {
  for (const auto& cookie : {""s, "<cookie/>"s}) {
    for (const auto& xml : {"<a/>"s, "<domain><name>longer</name></domain>"s})
      EXPECT_EQ(with_domain_xml(memory_header(2, "<domain/>", cookie, 64), xml), memory_header(2, xml, cookie, 64));
  }
}

TEST(MemoryHeader, RefusesXmlThatWouldReachIntoTheMemory) {
  const std::string header = memory_header(2, "<a/>", "<c/>", 16);
  EXPECT_TRUE(with_domain_xml(header, std::string(10, 'x')));
  EXPECT_FALSE(with_domain_xml(header, std::string(11, 'x')));
}

TEST(MemoryHeader, LeavesOtherVersionsAndCutHeadersAlone) {
  EXPECT_EQ(memory_header_size(memory_header(2, "<a/>", "", 64)), memory_fields_size + 64);
  EXPECT_FALSE(memory_header_size(memory_header(3, "<a/>", "", 64)));
  const std::string header = memory_header(2, "<a/>", "<c/>", 64);
  for (std::size_t length = 0; length < header.size(); ++length)
    EXPECT_FALSE(with_domain_xml(header.substr(0, length), "<b/>")) << length;
}

/// With clusters of 512 bytes, and the name from byte 256 on.
std::string overlay_start(const std::string& backing) {
  std::string start = "QFI\xfb"s + std::string(1020, '\0');
  start[14] = 1;
  start[19] = static_cast<char>(backing.size());
  start[23] = 9;
  return start.replace(256, backing.size(), backing);
}

TEST(BackingHeader, NamesAnotherFileAndLeavesNothingOfTheOld) {
  std::string start = overlay_start("/var/lib/libvirt/images/base");
  ASSERT_TRUE(set_backing_file(start, "/pool/layer"));
  EXPECT_EQ(start, overlay_start("/pool/layer"));
  ASSERT_TRUE(set_backing_file(start, std::string(256, 'x')));
  EXPECT_EQ(big_endian(start, 16, 4), 256);
}

TEST(BackingHeader, RefusesANameThatLeavesTheFirstClusterAndAnImageThatIsNoOverlay) {
  std::string start = overlay_start("/base");
  EXPECT_FALSE(set_backing_file(start, std::string(257, 'x')));
  EXPECT_EQ(start, overlay_start("/base"));
  start[14] = 0;
  EXPECT_FALSE(set_backing_file(start, "/layer"));
  start = "QFI";
  EXPECT_FALSE(set_backing_file(start, "/layer"));
}

}  // namespace
}  // namespace k8slab
