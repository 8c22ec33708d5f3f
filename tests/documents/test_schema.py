"""The schema, the loader, the examples and the reference pages name the same keys."""

import json
import re
from typing import Any, Iterator

import jsonschema
import pytest
import yaml

from harness.lab import Lab
from harness.programs import EXAMPLES, K8SLAB, PROJECT, run

SCHEMA = json.loads(run(K8SLAB, "schema"))


def sections(schema: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for choice in schema.get("anyOf", [schema]):
        choice = SCHEMA["$defs"][choice["$ref"].split("/")[-1]] if "$ref" in choice else choice
        if "properties" in choice:
            yield path, choice["properties"]
            for key, below in choice["properties"].items():
                yield from sections(below, (*path, key))


@pytest.mark.parametrize("path, keys", sections(SCHEMA), ids=lambda it: ".".join(it) if type(it) is tuple else "")
def test_loader_and_pages_know_exactly_the_schemas_keys(lab: Lab, path: tuple[str, ...], keys: Any) -> None:
    known = set()
    # An add-on's keys depend on its source.
    for beside in ({}, {"manifest": "a"}, {"chart": "a"}) if "chart" in keys else ({},):
        tree = {"zzzzzzzzzzzz": 1, **beside}
        for key in reversed(path):
            tree = {key: tree}
        lab.write(json.dumps({"name": "lab", "distro": "talos" if "talos" in path else "kubeadm", **tree}))
        known |= set(re.search('"zzzzzzzzzzzz"; expected one of: (.*)', lab.fails("validate", code=2))[1].split(", "))
    assert known == set(keys)

    names = "cluster-file networking addons registries downloads talos kernels hardware node-software".split()
    pages = "".join((PROJECT / f"docs/{name}.md").read_text() for name in names)
    named = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", pages))))
    assert set(keys) <= named and all(key["description"] for key in keys.values())


def test_examples_fit_the_schema_and_mistakes_do_not(lab: Lab) -> None:
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.check_schema(SCHEMA)
    for text in [lab.run("init", "-"), *(path.read_text() for path in EXAMPLES.glob("*.yaml"))]:
        validator.validate(yaml.safe_load(text))
    assert not validator.is_valid({"nodes": [{"role": "worker", "memroy": 1}]})
    assert not validator.is_valid({"nodes": [{"role": "wroker"}]})
