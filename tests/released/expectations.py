"""What the tests of stored data expect of today's binary."""

import json
from pathlib import Path
from typing import Any

from harness.programs import run
from released.stored import ReleasedLab, cluster_folder


def like(today: Any, released: Any) -> Any:
    """Today's answer without the fields that have been added since."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: like(value, released[key]) for key, value in today.items() if key in released}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return [like(*pair) for pair in zip(today, released)]
    return today


def expect_same_answer(lab: ReleasedLab, command: str) -> None:
    released = lab.stored("answers.json")[command]
    assert like(lab.json(*command.split()), released) == released


def actions(lab: ReleasedLab, *words: str) -> set[str]:
    return {change["action"] for change in lab.json("plan", *words)["changes"]}


def expect_same_keys(lab: ReleasedLab, cluster: str) -> None:
    released = lab.stored(f"{cluster}/folder/secrets.json")
    assert like(json.loads((cluster_folder(lab, cluster) / "secrets.json").read_text()), released) == released


def expect_on_disk(path: Path, byte: int) -> None:
    run("qemu-io", "-U", "-r", "-c", f"read -P {byte} 1M 64k", path)
