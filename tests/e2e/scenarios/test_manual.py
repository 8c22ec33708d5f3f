"""The manual's walk-throughs, command by command."""

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.walk_through import follow, sections_of


@pytest.mark.cold
def test_first_cluster_and_parallel_jobs(lab: Lab) -> None:
    *first_cluster, taking_it_down = sections_of("first-cluster.md")
    follow(lab, [*first_cluster, *sections_of("parallel-jobs.md"), taking_it_down])
    assert libvirt.leftovers() == set()
