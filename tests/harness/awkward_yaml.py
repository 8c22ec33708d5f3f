"""Seeded YAML that parsers are apt to disagree on."""

import random

SCALARS = r"""
    y N yes No ON off yEs true TRUE tRue null Null ~ nULL 0 -0 +1 007 0644 089 0o17 0O17 0x1F 0X1f -0x1 0b101 1_000 _1
    1_ 1.0 1.10 -.5 .5 5. 1e3 1E+3 1e-7 1e21 1.5e400 1767225600 9007199254740993 9223372036854775807 0451723 12:30:45
    1.2.3 2027-01-02 2027-01-02T03:04:05Z .INf -x +x .x = a#b a:b é 😀 $x ${x} $${1} ${env:A} '' "" 'it''s' "1.10"
    "yes" "\_" "\N" "\L\P" "\e\a\t\r\n" "\x41\u00e9\U0001F680" "\x7f\x9f" "\ufeff" "\\n" "<<" "---" "\"" "<&>"
""".split() + ["a b", '" a "', "!!str 1", "!!bool 'no'", "!!int '7'", "!!float 1", "!!null ''", "!!binary aGk=", "!x y"]
KEYS = 'a b c on y No 1 0x10 010 1.10 1e6 true "on" é "a.b/c" "\\_" 2027-01-02 😀'.split()
BLOCKS = ["|", "|-", "|+", ">", ">-", ">+"]
LINES = ["text", "", "  deeper", "# no comment", "a: b", "tab\there", "end ", "---", "\u00a0"]


class AwkwardYaml:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.anchors = 0

    def flow(self, depth: int) -> str:
        count = self.random.randrange(4)
        shape = self.random.choice(["scalar", "scalar", "list", "map"] if depth else ["scalar"])
        if shape == "list":
            return "[" + ", ".join(self.flow(depth - 1) for _ in range(count)) + "]"
        if shape == "map":
            return self.flow_map(depth, count)
        # In brackets, a plain scalar ends at a brace.
        return self.random.choice([it for it in SCALARS if "{" not in it])

    def flow_map(self, depth: int, count: int) -> str:
        return "{" + ", ".join(f"{self.random.choice(KEYS)}: {self.flow(depth - 1)}" for _ in range(count)) + "}"

    def map(self, indent: str = "", depth: int = 2) -> str:
        """A block of lines. Its keys may repeat."""
        return "".join(self.entry(indent, depth) for _ in range(self.random.randint(1, 5)))

    def entry(self, indent: str, depth: int) -> str:
        start = f"{indent}{self.random.choice(KEYS)}:"
        shape = self.random.choice(["scalar"] * 4 + ["flow", "block", "merge", "list"] + ["map"] * depth)
        if shape == "map":
            return f"{start}\n{self.map(indent + '  ', depth - 1)}"
        if shape == "list":
            return f"{start}\n" + "".join(f"{indent}- {it}\n" for it in self.random.sample(SCALARS, 3))
        if shape == "block":
            lines = ["first", *self.random.choices(LINES, k=3)]
            return f"{start} {self.random.choice(BLOCKS)}\n" + "".join(f"{indent}  {line}\n" for line in lines)
        if shape == "merge":
            self.anchors += 1
            merged = f"[*m{self.anchors}, {self.flow_map(1, 2)}]"
            return f"{start} &m{self.anchors} {self.flow_map(1, 3)}\n{indent}<<: {merged}\n"
        return f"{start} {self.flow(2) if shape == 'flow' else self.random.choice(SCALARS)}\n"
