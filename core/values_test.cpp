#include <rapidcheck.h>

#include "core/http.h"
#include "core/wrap.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(Sizes, AreReadAsPeopleTypeThem) {
  for (const char* text : {"2GiB", "2Gi", "2G", "2GB", "2 gb", " 2048MiB ", "2.0g"})
    EXPECT_EQ(parse_size(text), 2 * GiB) << text;
  EXPECT_EQ(parse_size("1.5G"), 1536 * MiB);
  EXPECT_EQ(parse_size("2048", MiB), 2 * GiB);
  for (const char* text : {"", "2048", "4 gigs", "-1G", "0G", "1e3G", "nan G", "1,5G", "99999999T"})
    EXPECT_FALSE(parse_size(text)) << text;
}

TEST(Sizes, EverySpellingOfAUnitMeansTheSamePowerOfTwo) {
  EXPECT_TRUE(rc::check([] {
    const Bytes number = *rc::gen::inRange(1, 4096);
    const int power = *rc::gen::inRange(0, 4);
    const std::string unit = "KMGT"[power] + *rc::gen::elementOf(Strings{"", "i", "B", "iB"});
    const std::string text = std::to_string(number) + *rc::gen::elementOf(Strings{"", " "}) + unit;
    RC_ASSERT(parse_size(text).value_or(0) == number * KiB << (10 * power));
    RC_ASSERT(parse_size(lower(text)).value_or(0) == number * KiB << (10 * power));
  }));
}

TEST(Durations, NeedTheirUnits) {
  using namespace std::chrono_literals;
  EXPECT_EQ(parse_duration("1H 30m"), 90min);
  EXPECT_EQ(parse_duration("2 d"), 48h);
  for (const char* text : {"", "6", "h", "1.5h", "-1h", "6 hours", "99999999999d"})
    EXPECT_FALSE(parse_duration(text)) << text;
}

TEST(Addresses, SubnetsOverlapByContainment) {
  const auto subnet = [](const char* text) { return Cidr::parse(text).value(); };
  EXPECT_EQ(subnet("192.168.0.4/16").str(), "192.168.0.0/16");
  EXPECT_TRUE(subnet("192.168.39.0/24").overlaps(subnet("192.168.0.0/16")));
  EXPECT_FALSE(subnet("10.0.0.0/24").overlaps(subnet("10.0.1.0/24")));
  EXPECT_FALSE(subnet("0.0.0.0/0").overlaps(subnet("::/0")));
  EXPECT_EQ(subnet("FD00::1/120").last().str(), "fd00::ff");
  for (const char* text : {"10.0.0.0", "10.0.0.0/33", "10.0.0/24", "010.0.0.0/8"})
    EXPECT_FALSE(Cidr::parse(text)) << text;
}

TEST(Addresses, MacsAreLowerCaseWithColons) {
  EXPECT_EQ(Mac::parse("AA-BB-CC-11-20-0F")->str(), "aa:bb:cc:11:20:0f");
  EXPECT_FALSE(Mac::parse("aa:bb:cc:11:20"));
}

TEST(Text, TailDropsBlankLinesAndTerminalCodes) {
  EXPECT_EQ(tail("one\r\n\r\n\x1b[0;32mtwo\x1b[0m\r\nthree\n", 2), "two\nthree");
}

TEST(Text, WrapsBetweenWordsAndKeepsCommandsAndColumnsWhole) {
  EXPECT_EQ(wrap("one two three\nfour", 7), "one two\nthree\nfour");
  EXPECT_EQ(wrap("run `k8slab up --yes` now", 12), "run\n`k8slab up --yes`\nnow");
  EXPECT_EQ(wrap("ok  one two three", 11), "ok  one two\n    three");
  EXPECT_EQ(wrap("\x1b[31m✗\x1b[0m two three", 5), "\x1b[31m✗\x1b[0m two\nthree");
}

TEST(Text, PrintableUrlHasNoSecrets) {
  EXPECT_EQ(printable_url("https://me:p@ss@host/a@b?token=1"), "https://host/a@b");
}

}  // namespace
}  // namespace k8slab
