"""These tests use the test host's real libvirtd and QEMU, with guests that only halt, and can download nothing."""

from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from released.stored import offline_lab


@pytest.fixture
def lab(tmp_path: Path) -> Iterator[Lab]:
    yield offline_lab(tmp_path)
    libvirt.clear()
