"""Several people on one hypervisor. The second has a home and a network namespace of its own, as in a container."""

import contextlib
import random
import re
import signal
import subprocess
import time
from typing import Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import K8SLAB, run
from harness.remote import URIS, remote_hypervisors


@pytest.fixture
def other(lab: Lab, tmp_path_factory: pytest.TempPathFactory) -> Lab:
    """Has all that it needs in its cache, since it cannot reach the mirror."""
    other = Lab(tmp_path_factory.mktemp("other"))
    other.environment["K8SLAB_MIRRORS"] = lab.environment["K8SLAB_MIRRORS"]
    for each in (lab, other):
        each.write_small(node="memory: 1GiB")
        each.run("images", "pull")
    other.program = ("unshare", "--net", K8SLAB)
    return other


@contextlib.contextmanager
def baking(lab: Lab) -> Iterator["subprocess.Popen[str]"]:
    """An `up` that holds the cluster and the node images, and waits for a bake that never ends."""
    with lab.start("up") as up:
        libvirt.wait_for_domain("k8slab-baked")
        try:
            yield up
        finally:
            up.kill()


def test_commands_on_one_cluster_and_pruning_wait_for_a_holder_elsewhere(lab: Lab, other: Lab) -> None:
    with baking(other) as up, lab.start("down", "lab") as down, lab.start("images", "prune") as prune:
        assert f"waiting for process {up.pid} on " in down.stderr.readline()
        assert "to finish with the node images" in prune.stderr.readline()
        up.send_signal(signal.SIGINT)
        assert (up.wait(), down.wait(), prune.wait()) == (130, 0, 0)
    assert libvirt.leftovers() == set()


def test_only_an_interrupted_up_suggests_taking_the_cluster_down(lab: Lab) -> None:
    lab.write_small(node="memory: 1GiB")
    with baking(lab) as up, lab.start("images", "prune") as prune:
        assert "to finish with the node images" in prune.stderr.readline()
        prune.send_signal(signal.SIGINT)
        hint = prune.stderr.read()
        assert "Run the command again" in hint and "k8slab down" not in hint
        up.send_signal(signal.SIGINT)
        assert "run `k8slab down`" in up.stderr.read()


def test_holder_that_stands_still_elsewhere_loses_its_locks_and_then_stops(lab: Lab, other: Lab) -> None:
    with baking(other) as up:
        up.send_signal(signal.SIGSTOP)
        assert "lab-cp-0" in lab.json("down", "lab")["domains"]
        up.send_signal(signal.SIGCONT)
        assert up.wait() == 1
    lab.run("gc")
    assert libvirt.leftovers() == set()


def test_clusters_made_at_once_from_two_places_share_a_base_but_no_subnet(lab: Lab, other: Lab) -> None:
    # For these names, the search for a free subnet starts at the same one.
    ups = [each.start("up", "--timeout", "0s", "--name", name) for each, name in zip((lab, other), ("job11", "job25"))]
    said = "".join(up.communicate()[1] for up in ups)
    assert said.count("has not asked for a lease") == 2, said
    assert len(re.findall(r"k8slab-base\S+: upload: done", said)) == 1
    assert len(set(re.findall("<ip address='(.*?)'", "".join(libvirt.definitions().values())))) == 2


@pytest.mark.parametrize("command", ["down lab", "gc"])
def test_removal_from_elsewhere_during_up_orphans_nothing(lab: Lab, other: Lab, command: str) -> None:
    lab.write_small("ttl: 0s", "memory: 1GiB")
    chance, length = random.Random(3), 1.5
    for _ in range(4):
        with lab.start("up", "--timeout", "0s") as up:
            time.sleep(chance.uniform(0, length))
            other.run(*command.split())
            assert "has not asked for a lease" in up.stderr.read()
        lab.run("down")
        assert libvirt.leftovers() == set()


def test_folder_of_an_older_namesake_does_no_harm(lab: Lab, other: Lab) -> None:
    lab.up_to_boot()
    other.run("down", "lab")
    other.up_to_boot()
    other.run("snapshot", "save", "theirs")
    theirs = libvirt.everything(), libvirt.definitions()
    assert "may be somebody else's" in lab.fails("up")
    for command in ("down", "down --keep-snapshots", "snapshot delete theirs", "stop", "fault kill cp-0"):
        assert "from another K8SLAB_HOME" in lab.fails(*command.split())
    assert (libvirt.everything(), libvirt.definitions()) == theirs
    lab.run("down", "--yes")
    assert libvirt.leftovers() == set()


def test_remote_subnet_with_a_namesake_here_is_reached_through_the_hypervisor(lab: Lab) -> None:
    lab.write_small(f"libvirt: {{uri: '{URIS[0]}'}}\nnetworks: [{{cidr: 192.168.122.0/24}}]", "memory: 1GiB")
    with remote_hypervisors(lab.folder):
        run("ip", "address", "add", "192.168.122.1/24", "dev", "lan")
        lab.up_to_boot()
        assert "ProxyCommand" in lab.run("inventory")
        lab.run("down")
