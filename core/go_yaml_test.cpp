#include "core/go_yaml.h"

#include <rapidcheck.h>

#include "tests/support/support.h"

namespace k8slab {
namespace {

Json read_as_go(const std::string& text) {
  return go_tree(parse_go_yaml(text, "f").at(0), "f");
}

TEST(GoYaml, ScalarsAndKeysGetTheTypesThatGoGivesThem) {
  EXPECT_EQ(read_as_go("[yes, Off, yEs, 0644, 09, 0x1F, -0b11, 1_000, 1.10, 1e3, 12:30, 2027-01-02, ~, '1']").dump(),
            R"([true,false,"yEs",420,9,31,-3,1000,1.1,1000,"12:30","2027-01-02",null,"1"])");
  EXPECT_EQ(read_as_go("{on: a, 1.10: b, 0x10: c, 1e6: d}").dump(), R"({"true":"a","1.1":"b","16":"c","1e+06":"d"})");
  EXPECT_EQ(read_as_go("[!!bool 'yes', !!str 1, !!int '7', !!binary aGk=, !mine 1]").dump(),
            R"([true,"1",7,"hi","1"])");
  EXPECT_EQ(read_as_go("{a: 1, b: 1, a: 2, <<: [{b: 2}, {b: 3}]}").dump(), R"({"a":2,"b":2})");
}

TEST(GoYaml, TakesAStreamOfAnyJson) {
  const auto documents = parse_go_yaml("\xEF\xBB\xBF{\n\t\"a\": \"\\ud83d\\ude80\"\n}\r\n{\"b\": 1}\n", "f");
  ASSERT_EQ(documents.size(), 2U);
  EXPECT_EQ(go_tree(documents.front(), "f")["a"], "🚀");
}

TEST(GoYaml, MistakesHaveTheirPlace) {
  const StringMap cases{{"a: 1\nb: .inf", "f:2:4: .inf is no number"},
                        {"a: !!int x", "f:1:4: !!int must"},
                        {"a:\n\tb: 1", "f:2:1: indent with spaces"},
                        {"a: 1\nb: caf\xE9 x", "f:2:1: not valid YAML"},
                        {"a: 1\nb: [", "f:2:1: not valid YAML"},
                        {"a: 'x\nb: 1\n\n", "f:1:4: "},
                        {"a: *b", "no anchor"},
                        {std::string(500'000, '['), "128 levels"},
                        {"{\"a\": " + std::string(500'000, '['), "128 levels"}};
  for (const auto& entry : cases) EXPECT_THAT(error_of([&] { read_as_go(entry.first); }), HasSubstr(entry.second));
}

TEST(GoYaml, AnyStringThatIsSentReadsBackAsItself) {
  const Strings pieces{"a", " ", "\n", "\t", "\\", "\"", "\x7F", "\xC2\x85", "\u00a0", "\u2028", "\uFEFF", "😀", "<<"};
  EXPECT_TRUE(rc::check([&] {
    const std::string text = join(*rc::gen::resize(6, rc::gen::container<Strings>(rc::gen::elementOf(pieces))), "");
    const Json tree = Json::array({Json::object({{text, text}})});
    RC_ASSERT(read_as_go(to_go_yaml(tree)).dump() == tree.dump());
  }));
}

}  // namespace
}  // namespace k8slab
