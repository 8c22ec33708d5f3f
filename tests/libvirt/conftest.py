"""These tests use the test host's real libvirtd and QEMU, with guests that only halt."""

import os
import signal
from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.small_mirror import SmallMirror, small_mirror


@pytest.fixture(scope="session")
def mirror(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SmallMirror]:
    with small_mirror(tmp_path_factory.mktemp("mirror")) as served:
        yield served


@pytest.fixture(autouse=True)
def watchdog() -> Iterator[None]:
    """A command that hangs fails its test, which names it, and does not hold up the rest."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("this test has hung"))
    signal.setitimer(signal.ITIMER_REAL, 900 * max(1, int(os.environ.get("KILLS", 8)) // 8), 60)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


@pytest.fixture
def lab(tmp_path: Path, mirror: SmallMirror) -> Iterator[Lab]:
    lab = Lab(tmp_path)
    lab.environment["K8SLAB_MIRRORS"] = str(mirror.folder / "mirrors.yaml")
    yield lab
    libvirt.clear()
