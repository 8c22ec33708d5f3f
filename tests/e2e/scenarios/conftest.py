from typing import Iterator

import pytest

from harness import libvirt


@pytest.fixture(autouse=True)
def empty_hypervisor() -> Iterator[None]:
    """A scenario that fails must not leave its guests running beside the next."""
    yield
    libvirt.clear()
