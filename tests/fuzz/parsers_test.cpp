#include <gtest/gtest.h>

#include <string>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size);

namespace {

TEST(FuzzTarget, EveryParserTakesOrRefusesBrokenInput) {
  for (char kind = 'a'; kind <= 'z'; ++kind) {
    for (const char* text : {"", "{", "[1]", "a: [", "\xff\xfe", "LibvirtQemudSave"}) {
      const std::string input = kind + std::string(text);
      EXPECT_NO_THROW(LLVMFuzzerTestOneInput(input.data(), input.size())) << input;
    }
  }
}

}  // namespace
