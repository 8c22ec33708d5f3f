"""These tests use the test host's real libvirtd and QEMU, with guests that only halt, and can download nothing."""

from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from released.stored import RELEASES, ReleasedLab


@pytest.fixture
def release() -> str:
    """The latest, for a test that names no others."""
    return RELEASES[-1]


@pytest.fixture
def lab(tmp_path: Path, release: str) -> Iterator[ReleasedLab]:
    yield ReleasedLab(tmp_path, release)
    libvirt.clear()
