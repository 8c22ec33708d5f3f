#include "core/yaml_edit.h"

#include "core/yaml.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(YamlEdit, WritesOnlyWhatDiffersAndKeepsEveryComment) {
  const std::vector<std::array<std::string, 3>> cases{
      {"# top\na: 'x'\nb: 1 # why\n\n# end\n", "{a: x, b: 2, c: 3}", "# top\na: 'x'\nb: 2 # why\nc: 3\n\n# end\n"},
      {"l:\n- a: 1 # one\n# two\n- a: 2\nm: 0", "{l: [{a: 2}, {a: 3}], m: 0}",
       "l:\n# one\n# two\n- a: 2\n- a: 3\nm: 0\n"},
      {"m:\r\n    a: 1\r\n    b: 2\r\n", "{m: {a: 1, c: 3}}", "m:\r\n    a: 1\r\n    c: 3\r\n"},
      {"l: [] # none\nm: 0\n", "{l: [a], m: 0}", "# none\nl:\n  - a\nm: 0\n"},
      {"l:\n  - a\n", "{l: []}", "l: []\n"},
      {"{a: 1, # one\n b: 2}", "{a: 1, b: 3}", "# one\na: 1\nb: 3\n"},
      {"a: &x 1 # one\nb: *x\n", "{a: 2, b: 1}", "# one\na: 2\nb: 1\n"},
      {"# only\n", "{a: 1, b: 2}", "# only\na: 1\nb: 2\n"},
      {"", "{a: 1}", "a: 1\n"}};
  for (const auto& [text, wanted, expected] : cases)
    EXPECT_EQ(edited_yaml(text, to_tree(parse_yaml(wanted, "wanted"))), expected);
}

}  // namespace
}  // namespace k8slab
