#include "core/yaml.h"

#include <rapidcheck.h>

#include "tests/support/support.h"

namespace k8slab {
namespace {

Json tree_of(const std::string& text) {
  return to_tree(parse_yaml(text, "f"));
}

std::string refusal(const std::string& text) {
  return error_of([&] { parse_yaml(text, "f"); });
}

TEST(Yaml, AnyStringReadsBackAsItself) {
  const Strings pieces{"a", " ", "\n",   "\t",  "\r", ": ", " #", "- ",     "'",      "\"", "\\",  "yes",
                       "~", "0", "1.30", "---", "{",  "|",  "é",  "\u2028", "\u00a0", "😀", "\x01"};
  EXPECT_TRUE(rc::check([&] {
    const std::string text = join(*rc::gen::resize(6, rc::gen::container<Strings>(rc::gen::elementOf(pieces))), "");
    const Json tree{{"key " + text, text}, {"list", Json::array({text + "\n", Json::object({{"last", text + "\n"}})})}};
    RC_ASSERT(tree_of(to_yaml(tree)).dump() == tree.dump());
  }));
}

TEST(Yaml, StringsThatOtherReadersWouldConvertAreQuoted) {
  EXPECT_EQ(to_yaml(Strings{"52:54:00:12:34:56", "no", "1e3", "plain"}),
            "- \"52:54:00:12:34:56\"\n- \"no\"\n- \"1e3\"\n- plain\n");
}

TEST(Yaml, UnquotedScalarsAreWrittenAsTheyWereTyped) {
  const std::string text = "a: yes\nb: 0644\nc: 1.30\nd: \"1.30\"\ne: -7\nf: true\n";
  EXPECT_EQ(to_yaml(tree_of(text)), text);
}

TEST(Yaml, TakesEveryEscapeAndTheTagsOfTypes) {
  EXPECT_EQ(tree_of(R"("à\_\N")"), "à\u00a0\xC2\x85");
  EXPECT_EQ(tree_of("{\n\t\"a\": \"\\ud83d\\ude80\"\n}")["a"], "🚀");
  EXPECT_EQ(tree_of("[!!bool 'yes', !!int '7']").dump(), "[true,7]");
}

TEST(Yaml, OwnKeysWinOverMergedOnes) {
  EXPECT_EQ(tree_of("a: &a {x: 1, y: 1}\nb: {<<: *a, y: 2}")["b"].dump(), R"({"y":2,"x":1})");
}

TEST(Yaml, MistakesNameTheirCause) {
  EXPECT_EQ(refusal("a: 1\nb: 2\na: 3"), "f:3:1: \"a\" is given twice, on lines 1 and 3");
  EXPECT_THAT(refusal("a:\n\tb: 1\n\tc: 2"), HasSubstr("tabs"));
  EXPECT_THAT(refusal("a: {b: ${c}}"), HasSubstr("put quotes around"));
  EXPECT_THAT(refusal("a: 1\n---\nb: 2"), HasSubstr("f:3:1: a second YAML document"));
  EXPECT_THAT(refusal("a: 1\nb:\u00a02\nc: 3"), HasSubstr("no-break space"));
  EXPECT_THAT(refusal("a:\u00a01\n# b\nc: 3"), HasSubstr("line 1 has a no-break space"));
  EXPECT_THAT(refusal("- a b\n  c: 1"), HasSubstr("colon missing in the line above"));
  EXPECT_THAT(refusal("a: &a [*a]"), HasSubstr("contains it"));
  EXPECT_THAT(refusal(",\n"), HasSubstr("f:1"));
}

TEST(Yaml, InputPastALimitIsRefused) {
  EXPECT_THAT(refusal(std::string(MiB + 1, '#')), HasSubstr("limit of 1 MiB"));
  EXPECT_EQ(refusal(std::string(64, '[') + std::string(64, ']')), "no error");
  for (const std::size_t depth : {65, 500'000})
    EXPECT_THAT(refusal(std::string(depth, '[') + std::string(depth, ']')), HasSubstr("64 levels"));
  std::string laughs = "0: &0 x\n";
  for (int level = 1; level < 30; ++level) {
    laughs +=
        replace_all(replace_all("N: &N [*M, *M, *M]\n", "N", std::to_string(level)), "M", std::to_string(level - 1));
  }
  EXPECT_THAT(refusal(laughs), HasSubstr("100000 values"));
}

TEST(Yaml, MergeLosesNothingButTheScalarsThatThePatchReplaces) {
  const auto keys = rc::gen::elementOf(Strings{"a", "b", "c", "d"});
  const auto maps =
      rc::gen::container<std::vector<std::pair<std::string, int>>>(rc::gen::pair(keys, rc::gen::arbitrary<int>()));
  EXPECT_TRUE(rc::check([&] {
    Json merged = Json::object();
    std::map<std::string, int> last;
    std::map<std::string, std::vector<int>> all;
    for (const auto& [key, value] : *maps) {
      merge_tree(merged, {{"deep", {{"scalars", {{key, value}}}, {"lists", {{key, Json::array({value})}}}}}});
      last[key] = value;
      all[key].push_back(value);
    }
    for (const auto& entry : last) {
      RC_ASSERT(merged["deep"]["scalars"][entry.first].get<int>() == entry.second);
      RC_ASSERT(merged["deep"]["lists"][entry.first].get<std::vector<int>>() == all[entry.first]);
    }
  }));
}

TEST(Yaml, MergeAppendsListsAndRemovesNulls) {
  Json base = tree_of("{list: [1], map: {kept: 1, gone: 1}, scalar: 1}");
  merge_tree(base, tree_of("{list: [2], map: {gone: null, new: 2}, scalar: 2}"));
  EXPECT_EQ(base, tree_of("{list: [1, 2], map: {kept: 1, new: 2}, scalar: 2}"));
}

}  // namespace
}  // namespace k8slab
