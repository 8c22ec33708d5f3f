"""Follows a page of the manual as a reader would: saves its files, types its commands and compares what they print."""

import re
import subprocess

from harness.lab import Lab
from harness.programs import K8SLAB, PROJECT, attempt, kubernetes_program, talosctl


def sections_of(page: str) -> list[str]:
    return re.split(r"(?m)^## ", (PROJECT / "docs" / page).read_text())


def commands_in(block: str) -> list[tuple[str, list[str]]]:
    """Each command, with the lines that the page shows of its output."""
    entries = [entry.splitlines() for entry in re.split(r"(?m)^\$ ", block)[1:]]
    return [(command, [line for line in shown if line not in ("", "...")]) for command, *shown in entries]


def steady_part(line: str) -> str:
    """Times, sizes and addresses differ from run to run, and so do the widths of columns."""
    return " ".join(re.sub(r"\d[\d.:hms]*( [KMG]iB)?", "#", line).split())


def missing_lines(shown: list[str], output: str) -> list[str]:
    printed = {steady_part(line) for line in output.splitlines()}
    return [line for line in shown if steady_part(line) not in printed]


def type_in(lab: Lab, command: str) -> str:
    path = f"{K8SLAB.parent}:{kubernetes_program('kubectl').parent}:{talosctl().parent}:{lab.environment['PATH']}"
    environment = {**lab.environment, "PATH": path}
    result = attempt("bash", "-c", command, cwd=lab.folder, env=environment, stderr=subprocess.STDOUT)
    print(f"$ {command}\n{result.stdout}", end="")
    assert result.returncode == 0, command
    return result.stdout


def follow(lab: Lab, sections: list[str]) -> None:
    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", "".join(sections)):
        if language != "console":
            lab.write(block, block.splitlines()[0].removeprefix("# "))
            continue
        for command, shown in commands_in(block):
            assert missing_lines(shown, type_in(lab, command)) == [], command
