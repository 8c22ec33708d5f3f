"""Arguments that are empty, conflict, or could not be applied, and outputs that would replace the user's files."""

import re
from pathlib import Path

import pytest

from documents.test_command_line import commands_below
from harness.lab import Lab


def test_empty_argument_is_refused_by_every_command(lab: Lab) -> None:
    for command in commands_below(lab):
        assert "is empty" in lab.fails(*command, "", code=2)
        for flag in re.findall(r"(?m)^  (?:-.,)?(--[a-z]+) [A-Za-z]", lab.run(*command, "--help")):
            assert f"after {flag} is empty" in lab.fails(*command, flag, " ", code=2)
            assert f"of {flag} is empty" in lab.fails(*command, f"{flag}=", "--json", code=2)


def test_variable_may_be_empty(lab: Lab) -> None:
    lab.write("name: lab${suffix}\nvars: {suffix: x}")
    assert lab.json("validate", "--var", "suffix=")["name"] == lab.json("validate", "--var=suffix=")["name"] == "lab"


@pytest.mark.parametrize(
    "line, error",
    [
        ("down lab --name try", "two clusters are named"),
        ("fault kill cp-0 -c lab --name try", "two clusters are named"),
        ("down --name lab --name try", "--name"),
        ("--connect test:///a down --connect test:///b", "two URIs"),
        ("validate --var a=1 --var a=2", "two values"),
        ("validate --var =1", "key is empty"),
        ("validate --var cluster.name=try", "sets this variable itself"),
        ("down lab --var a=1", "no file is read"),
        ("load app.tar lab --var a=1", "no file is read"),
        ("doctor --timeout 1s", "--full"),
        ("run --junit out --logs ./out -- true", "a file of its own"),
    ],
)
def test_what_cannot_all_be_applied_is_refused(lab: Lab, line: str, error: str) -> None:
    lab.write("name: lab\nvars: {a: 0}")
    lab.write("", "app.tar")
    assert error in lab.fails(*line.split(), code=2)


def test_variable_of_the_environment_that_the_file_lacks_is_named(lab: Lab) -> None:
    lab.write("name: lab\nvars: {workers: 1}")
    lab.environment["K8SLAB_VAR_wokers"] = "2"
    assert "did you mean K8SLAB_VAR_workers?" in lab.attempt("validate").stderr


@pytest.mark.parametrize(
    "line",
    [
        "up --junit @", "run --junit @ -- true", "run --logs @ -- true", "snapshot restore clean --junit @",
        "snapshot export clean -o @", "bundle save -o @", "doctor --full -o @",
    ],
)
def test_output_is_checked_before_the_work(lab: Lab, line: str) -> None:
    file = lab.write("name: lab")
    (lab.folder / "link").symlink_to(file)
    theirs = lab.write('<testsuites><testsuite name="pytest"/></testsuites>', "theirs.xml")
    for output in (file, "link", theirs):
        assert "exists, and is not" in lab.fails(*line.replace("@", str(output)).split())
    for output in (".", "cluster.yaml/below", "/proc/nowhere/out"):
        assert f"cannot write {output}" in lab.fails(*line.replace("@", output).split())
    assert file.read_text() == "name: lab" and not (lab.folder / "k8slab").exists()


def test_report_replaces_an_empty_file_and_an_earlier_report(lab: Lab) -> None:
    report = lab.write("", "report.xml")
    for file in ("one.yaml", "two.yaml"):
        lab.fails("up", file, "--junit", report, code=2)
        assert file in report.read_text()


def test_report_that_fails_late_leaves_the_exit_code(lab: Lab) -> None:
    assert "No space left" in lab.fails("up", "missing.yaml", "--junit", "/dev/full", code=2)


def contents_of(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_render_replaces_only_what_it_wrote(lab: Lab) -> None:
    lab.write("name: lab")
    for _ in range(2):
        theirs = lab.write("the user's", "kubeconfig")
        before = contents_of(lab.folder)
        assert "kubeconfig exists, and is not" in lab.fails("render", "--out", ".")
        assert contents_of(lab.folder) == before
        theirs.unlink()
        lab.run("render", "--out", ".")
        lab.run("render", "--out", ".", "--name", "other")
        assert "k8slab-other" in theirs.read_text()
    # As release 0.1.0 left the folder.
    (lab.folder / ".k8slab-rendered.json").unlink()
    lab.run("render", "--out", ".")
