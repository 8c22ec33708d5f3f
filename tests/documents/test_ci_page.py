import re
import shlex

import yaml

from harness.lab import Lab
from harness.programs import PROJECT, run, tool_folder

GITHUB, GITLAB = re.findall(r"(?s)```yaml\n(# \.git.*?)```", (PROJECT / "docs/ci.md").read_text())


def test_workflow_passes_actionlint(lab: Lab) -> None:
    assert run(tool_folder("actionlint") / "actionlint", lab.write(GITHUB, "nightly.yml")) == ""
    (step,) = [it for it in yaml.safe_load(GITHUB)["jobs"]["e2e"]["steps"] if "k8slab" in it.get("uses", "")]
    assert set(step["with"]) <= set(yaml.safe_load((PROJECT / "action.yml").read_text())["inputs"])


def test_own_workflow_passes_actionlint_and_names_scenarios_that_exist() -> None:
    workflow = PROJECT / ".github/workflows/upstream.yml"
    assert run(tool_folder("actionlint") / "actionlint", workflow) == ""
    named = yaml.safe_load(workflow.read_text())["jobs"]["scenario"]["strategy"]["matrix"]["scenario"]
    assert {"two_nodes", "talos"} <= set(named)
    assert [name for name in named if not (PROJECT / f"tests/e2e/scenarios/test_{name}.py").exists()] == []


def test_jobs_use_flags_that_exist(lab: Lab) -> None:
    steps = yaml.safe_load(GITHUB)["jobs"]["e2e"]["steps"]
    lines = [line for step in steps for line in step.get("run", "").splitlines()]
    commands = [
        shlex.split(line) for line in lines + yaml.safe_load(GITLAB)["e2e"]["script"] if line.startswith("k8slab")
    ]
    assert len(commands) == 3
    for _, *words in commands:
        known = set(lab.run(words[0], "--help").replace(",", " ").split())
        assert {word for word in words if re.match(r"--\w", word)} <= known
