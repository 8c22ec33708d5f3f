from typing import Iterator

import pytest

from harness import libvirt
from harness.head_start import leave_node_images, take_node_images


@pytest.fixture(autouse=True)
def hypervisor(request: pytest.FixtureRequest) -> Iterator[None]:
    """A scenario that fails must not leave its guests running beside the next."""
    if not request.node.get_closest_marker("cold"):
        take_node_images()
    yield
    leave_node_images()
    libvirt.clear()
