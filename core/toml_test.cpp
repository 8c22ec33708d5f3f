#include "core/toml.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(Toml, TyposNameTheirLine) {
  for (const std::string typo :
       {"[.a]", "[;a]", "[[=a]]", "[", "b = [}]", "b = [1, ,]", "b = {c = ]}", "b = 1979-05-27T:"})
    EXPECT_THAT(error_of([&] { merged_toml("a = 1\n" + typo, {}); }), ::testing::HasSubstr("line 2")) << typo;
}

// toml++ calls these unreachable where it looks for blanks, so this holds the compiler to the right answer.
TEST(Toml, AccentedGreekAndCyrillicLettersAreNoBlanks) {
  for (unsigned code = 0xa1; code < 0x500; ++code) {
    const std::string letter{static_cast<char>(0xc0 | code >> 6), static_cast<char>(0x80 | (code & 0x3f))};
    EXPECT_EQ(merged_toml("a = \"\"\"\\\n  " + letter + "\"\"\"", {}),
              merged_toml(fmt::format("a = \"\\u{:04x}\"", code), {}));
    EXPECT_THAT(error_of([&] { merged_toml("a = 1\nb = " + letter, {}); }), ::testing::HasSubstr("line 2"));
  }
}

}  // namespace
}  // namespace k8slab
