"""These tests use the test host's real libvirtd and QEMU, with guests that only halt."""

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


@pytest.fixture
def lab(tmp_path: Path, mirror: SmallMirror) -> Iterator[Lab]:
    lab = Lab(tmp_path)
    lab.environment["K8SLAB_MIRRORS"] = str(mirror.folder / "mirrors.yaml")
    yield lab
    libvirt.clear()
