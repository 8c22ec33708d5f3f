"""Changes to a running Talos cluster, on the real libvirtd, with a stand-in answering in place of the guests."""

from typing import Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.small_mirror import SmallMirror
from harness.talos_api import PODS, SERVICES, TalosCluster
from harness.talos_stand_in import StandIn, talos_stand_in
from harness.walk_through import follow, sections_of

CLUSTER = """
    name: lab
    distro: talos
    talos: {version: v1.12.6, patches: []}
    kubernetes: {version: 1.33.4}
    networks: [{name: main, cidr: 10.17.3.0/24}]
    nodes: [{role: control-plane, cpus: 1, memory: 1GiB}, {role: worker, cpus: 1, memory: 512}]
    """


@pytest.fixture(name="guests")
def running_cluster(lab: Lab, mirror: SmallMirror) -> Iterator[StandIn]:
    mirror.publish_talos("1.12.6")
    lab.write(CLUSTER)
    with talos_stand_in(TalosCluster()) as guests:
        lab.run("up")
        yield guests


def test_patches_reach_running_nodes_which_restart_only_if_they_ask(lab: Lab, guests: StandIn) -> None:
    changes = guests.cluster.changes
    lab.edit("[]", "[{machine: {sysclts: {vm.swappiness: '1'}}}]")
    for command in ("plan", "up"):
        error = lab.fails(command)
        assert "Talos on lab-cp-0 refuses its new configuration" in error and "sysclts" in error

    lab.edit("sysclts", "sysctls")
    assert (lab.plan(), changes) == (["change lab-cp-0", "change lab-worker-0"], [])
    lab.run("up")
    assert (lab.plan(), changes) == ([], ["lab-cp-0 applied", "lab-worker-0 applied"])
    assert guests.apis["lab-worker-0"].config["machine"]["sysctls"] == {"vm.swappiness": "1"}

    changes.clear()
    lab.edit("memory: 512", "memory: 512, talos: {patches: [{machine: {env: {A: b}}}]}")
    assert lab.plan() == ["restart lab-worker-0"]
    lab.run("up")
    assert (lab.plan(), changes) == ([], ["lab-worker-0 staged", "lab-worker-0 rebooted"])

    changes.clear()
    lab.edit("memory: 512", "memory: 768")
    lab.edit("A: b", "A: c")
    shutdowns = [it for it in lab.attempt("up", "--json").stderr.splitlines() if "shut down" in it and "begin" in it]
    assert (lab.plan(), changes, len(shutdowns)) == ([], ["lab-worker-0 staged", "lab-worker-0 rebooted"], 1)


def test_talos_is_upgraded_and_then_kubernetes(lab: Lab, mirror: SmallMirror, guests: StandIn) -> None:
    mirror.publish_talos_images()
    container = {"name": "kube-proxy", "image": "registry.k8s.io/kube-proxy:v1.33.4"}
    guests.nodes["kube-proxy"] = {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "spec": {"template": {"spec": {"containers": [container]}}},
        "status": {"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2},
    }
    lab.edit("v1.12.6", "v1.13.9")
    lab.edit("1.33.4", "1.34.3")
    lab.run("up")
    schematic = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"
    installed = f"installed factory.talos.dev/nocloud-installer/{schematic}:v1.13.9"
    nodes = ("lab-cp-0", "lab-worker-0")
    # Each takes the settings of the new Talos, and then the new Kubernetes.
    applied = [f"{node} applied" for node in nodes for _ in range(2)]
    assert guests.cluster.changes == [f"{node} {installed}" for node in nodes] + applied
    worker = guests.apis["lab-worker-0"].images
    assert "ghcr.io/siderolabs/kubelet:v1.34.3" in worker[SERVICES]
    assert [name for name in worker[PODS] if "kube-" in name] == ["registry.k8s.io/kube-proxy:v1.34.3"]
    assert guests.nodes["kube-proxy"]["spec"]["template"]["spec"]["containers"] == [
        {"name": "kube-proxy", "image": "registry.k8s.io/kube-proxy:v1.34.3"}
    ]
    assert lab.plan() == []


def test_an_upgrade_made_with_talosctl_is_not_undone(lab: Lab, guests: StandIn) -> None:
    guests.apis["lab-cp-0"].config["machine"]["kubelet"]["image"] = "ghcr.io/siderolabs/kubelet:v1.34.3"
    lab.edit("patches: []", "timeServers: [a.test]")
    assert "Set kubernetes.version to 1.34.3" in lab.fails("up")
    assert guests.cluster.changes == []
    lab.edit("1.33.4", "1.34.3")
    lab.run("up")
    assert lab.plan() == []


def test_the_manuals_talos_lab(lab: Lab, mirror: SmallMirror) -> None:
    mirror.publish_talos("1.13.8")
    mirror.publish_talos_images("1.36.3")
    with talos_stand_in(TalosCluster(release="v1.13.8")):
        follow(lab, sections_of("talos-lab.md"))
    assert libvirt.everything() == set()


def test_an_older_talos_says_why_it_takes_no_image_and_gives_no_clone(lab: Lab, guests: StandIn) -> None:
    assert "Raise talos.version to 1.13" in lab.fails("load", "busybox:1.37")
    lab.run("snapshot", "save", "clean")
    assert "before Talos 1.13" in lab.fails("up", "--from", "lab/clean", "--name", "try")
    assert [api.commands for api in guests.apis.values()] == [[], []]
