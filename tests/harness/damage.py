"""The ways in which a stored file goes bad."""

import contextlib
import os
import re
from pathlib import Path
from typing import Iterator

from harness.programs import Result

DAMAGES = ("missing", "empty", "cut", "garbled")


def damage(path: Path, kind: str, at_start: bool = False) -> None:
    """Garbles the middle of the file, or its first 64 KiB."""
    size = path.stat().st_size
    if kind == "missing":
        path.unlink()
    elif kind == "garbled":
        with path.open("r+b") as file:
            file.seek(0 if at_start else size // 2)
            file.write(b"#" * min(size // 2 + 1, 1 << 16 if at_start else 40))
    elif kind == "hollow":
        path.write_text('{"version": 1}')
    else:
        os.truncate(path, 0 if kind == "empty" else size // 2)


@contextlib.contextmanager
def damaged(path: Path, kind: str, at_start: bool = False) -> Iterator[None]:
    """Puts the file back afterwards."""
    content = path.read_bytes()
    damage(path, kind, at_start)
    try:
        yield
    finally:
        path.write_bytes(content)


def expect_clear(result: Result) -> None:
    """A command either works, or says what to do next."""
    assert result.returncode in (0, 1), result
    assert not any(raw in result.stderr for raw in ("json.exception", "map::at", "filesystem error")), result
    assert result.returncode == 0 or re.search("error: .*(`k8slab |Pass --yes)", result.stderr, re.DOTALL), result
