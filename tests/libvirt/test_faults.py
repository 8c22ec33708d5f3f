import pytest

from harness import libvirt
from harness.lab import Lab
from harness.libvirt import virsh
from harness.programs import attempt, run


def faults(lab: Lab) -> list[list[str]]:
    return [node["faults"] for node in lab.json("status")["nodes"]]


def start(lab: Lab) -> None:
    lab.write_small(
        "  - {role: worker, cpus: 1, memory: 512, interfaces: [{mac: '52:54:00:12:34:56'}]}\nnetworks: [{allow: []}]"
    )
    lab.up_to_boot()


def test_faults_show_in_status_and_heal_undoes_them(lab: Lab) -> None:
    start(lab)
    objects = libvirt.everything()
    lab.run("fault", "partition", "worker-0")
    lab.run("fault", "throttle", "worker-0", "--disk", "1MiB")
    lab.run("fault", "unplug", "worker-0")
    lab.run("fault", "pause", "worker-0")
    assert faults(lab) == [["partition"], ["partition", "slow disk", "unplug", "pause"]]
    assert "FAULTS" in lab.run("status")
    assert "-s 52:54:00:12:34:56 -j DROP" in run("ebtables", "-t", "nat", "-L", "--Lmac2")
    signs = ("<link state='down'/>", "<total_bytes_sec>1048576<", "filter='k8slab.lab-worker-0.cut.0'")
    assert [sign in virsh("dumpxml", "lab-worker-0") for sign in signs] == [True] * 3
    assert "k8slab.lab.main" in virsh("nwfilter-dumpxml", "k8slab.lab-worker-0.cut.0")
    assert "fault heal" in lab.fails("snapshot", "save", "broken")

    lab.run("fault", "heal")
    assert faults(lab) == [[], []]
    healed = virsh("dumpxml", "lab-worker-0")
    assert [sign in healed for sign in signs] == [False] * 3 and "filter='k8slab.lab.main'" in healed
    assert (virsh("domstate", "lab-worker-0"), libvirt.everything()) == ("running", objects)


def test_killed_node_stays_off_until_healed_and_up_heals_too(lab: Lab) -> None:
    start(lab)
    lab.run("fault", "kill", "worker-0")
    assert (faults(lab), virsh("domstate", "lab-worker-0")) == ([[], ["kill"]], "shut off")
    assert "is stopped" in lab.fails("fault", "reboot", "worker-0")
    assert lab.json("fault", "heal")["nodes"] == ["lab-worker-0"]
    lab.run("fault", "reboot", "worker-0")
    lab.run("fault", "unplug", "cp-0")
    assert lab.plan() == ["heal lab-cp-0"]
    lab.up_to_boot()
    assert faults(lab) == [[], []]


def test_down_removes_a_partitioned_cluster(lab: Lab) -> None:
    start(lab)
    assert "no other side" in lab.fails("fault", "partition", "cp-0", "worker-0", code=2)
    lab.run("fault", "partition", "cp-0")
    assert lab.json("fault", "heal", "cp-0")["nodes"] == ["lab-cp-0", "lab-worker-0"]
    lab.run("fault", "partition", "cp-0")
    lab.run("fault", "kill", "cp-0")
    lab.run("down")
    assert libvirt.leftovers() == set()


def kernel_can_throttle() -> bool:
    return attempt("sh", "-c", "tc qdisc add dev lo root sfq && tc qdisc delete dev lo root").returncode == 0


def test_network_is_throttled_and_healed(lab: Lab) -> None:
    if not kernel_can_throttle():
        pytest.skip("this kernel lacks sch_sfq; the scenario host_in_a_box has one with it")
    start(lab)
    lab.run("fault", "throttle", "worker-0", "--network", "200 KiB/s")
    assert "average='200'" in virsh("dumpxml", "lab-worker-0")
    lab.run("fault", "heal")
    assert "<bandwidth" not in virsh("dumpxml", "lab-worker-0") and faults(lab) == [[], []]


def test_kernel_that_cannot_throttle_is_named(lab: Lab) -> None:
    if kernel_can_throttle():
        pytest.skip("this kernel has sch_sfq")
    start(lab)
    assert "kernel needs" in lab.fails("fault", "throttle", "worker-0", "--network", "200 KiB/s")
    lab.run("fault", "heal")
    assert "<bandwidth" not in virsh("dumpxml", "lab-worker-0") and faults(lab) == [[], []]
