"""Snapshots of guests that only halt. QEMU's monitor stands for the guest's reads and writes."""

import json
import signal

import pytest

from harness import libvirt
from harness.lab import Lab, kill_at
from harness.libvirt import virsh
from harness.snapshots import expect_on_disk, note_as_finished, running_domains, write_disk

WORKER = "  - {role: worker, cpus: 1, memory: 512, disks: [1GiB]}\n"
DOMAINS = ["lab-cp-0", "lab-worker-0"]


@pytest.fixture(autouse=True)
def running(lab: Lab) -> None:
    lab.write_small(WORKER)
    lab.up_to_boot()


def names(lab: Lab) -> list[str]:
    return [snapshot["name"] for snapshot in lab.json("snapshot", "list")]


def test_each_snapshot_comes_back_any_number_of_times(lab: Lab) -> None:
    for byte in (1, 2):
        write_disk(byte)
        lab.run("snapshot", "save", f"Byte-{byte}")
        assert running_domains() == DOMAINS
    assert names(lab) == ["byte-1", "byte-2"]
    assert "has a snapshot named byte-1" in lab.fails("snapshot", "save", "byte-1")
    for byte in (1, 2, 1):
        write_disk(9)
        lab.run("snapshot", "restore", f"byte-{byte}")
        expect_on_disk(byte)
        assert running_domains() == DOMAINS

    lab.run("snapshot", "delete", "byte-1")
    assert "It has: byte-2." in lab.fails("snapshot", "restore", "byte-1")
    lab.run("snapshot", "restore", "byte-2")
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_partition_that_ended_with_the_power_is_no_part_of_a_snapshot(lab: Lab) -> None:
    lab.run("fault", "partition", "worker-0")
    for domain in DOMAINS:
        virsh("destroy", domain)
        virsh("start", domain)
    lab.run("snapshot", "save", "clean")
    for _ in range(2):
        lab.run("snapshot", "restore", "clean")
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_kept_snapshots_outlast_down_and_a_cluster_made_anew(lab: Lab) -> None:
    assert "no snapshot to keep" in lab.fails("down", "--keep-snapshots")
    write_disk(1)
    lab.run("snapshot", "save", "clean")
    virsh("managedsave", "lab-cp-0")
    lab.run("down", "--keep-snapshots")
    assert not list(libvirt.POOL.parent.glob("qemu/save/*"))
    assert virsh("list", "--name") == virsh("net-list", "--name") == ""

    lab.edit("memory: 512", "memory: 768")
    virsh("undefine", "lab-worker-0")
    lab.up_to_boot()
    expect_on_disk(0)
    lab.run("snapshot", "restore", "clean")
    expect_on_disk(1)
    assert lab.plan() == ["restart lab-worker-0"]


def test_restore_that_cannot_succeed_changes_nothing(lab: Lab) -> None:
    lab.run("snapshot", "save", "clean")
    next(libvirt.POOL.glob("*.clean.lab-worker-0.memory.img")).unlink()
    before = libvirt.definitions()
    assert "has lost its volume" in lab.fails("snapshot", "restore", "clean")
    assert "has lost its volume" in lab.fails("run", "--from", "clean", "--", "true")
    assert libvirt.definitions() == before


def test_restore_brings_back_the_snapshots_nodes_and_asks_before_it_removes_others(lab: Lab) -> None:
    write_disk(1)
    lab.run("snapshot", "save", "clean")
    saved = libvirt.everything()
    lab.edit("role: worker,", "role: worker, count: 2,")
    lab.up_to_boot()
    assert "remove lab-worker-1: the snapshot lacks it" in lab.fails("snapshot", "restore", "clean")
    lab.run("snapshot", "restore", "clean", "--yes")
    assert libvirt.everything() == saved and "lab-worker-1" not in virsh("net-dumpxml", "lab-main").split("<dns>")[1]

    said = lab.fails("run", "--from", "clean", "--timeout", "0s", "--", "true")
    assert said.count("a control plane with less than 2 CPUs") == 1, said
    virsh("undefine", "lab-worker-0")
    for name in ("seed.iso", "console.log"):
        virsh("vol-delete", "--pool", "default", f"lab-worker-0.{name}")
    lab.run("snapshot", "restore", "clean")
    assert (libvirt.everything(), running_domains()) == (saved, DOMAINS)
    expect_on_disk(1)


def test_up_from_gives_the_present_up_only_after_every_check_and_question(lab: Lab) -> None:
    lab.run("snapshot", "save", "clean")
    write_disk(9)
    before = libvirt.definitions()
    for worker, flags, said in (
        (WORKER.replace("disks: [1GiB]", "disks: []"), [], "Pass --yes"),
        (WORKER.replace("512", "900TiB"), [], "of memory"),
        (WORKER.replace("cpus: 1", "disk: 5GiB"), [], "cannot shrink"),
        (WORKER, ["--rebuild", "typo"], "there is no node typo"),
    ):
        lab.write_small(worker)
        assert said in lab.attempt("up", "--from", "clean", *flags).stderr
        if "--" not in said + "".join(flags):
            assert said in lab.fails("run", "--from", "clean", "--", "true")
        assert libvirt.definitions() == before
        expect_on_disk(9)


def make_unsavable(domain: str) -> None:
    """No QEMU saves a guest that shares memory with a peer."""
    # libvirt leaves the last port free.
    port = "pci." + str(virsh("dumpxml", domain).count("model='pcie-root-port'"))
    for command in ("object_add memory-backend-ram,id=m,size=1M", f"device_add ivshmem-plain,memdev=m,bus={port}"):
        assert virsh("qemu-monitor-command", "--hmp", domain, command) == ""


def test_failed_save_leaves_the_cluster_running_and_earlier_snapshots_whole(lab: Lab) -> None:
    lab.run("snapshot", "save", "first")
    before = libvirt.everything()
    make_unsavable("lab-worker-0")
    assert "save the memory of lab-worker-0" in lab.fails("snapshot", "save", "second")
    assert (running_domains(), libvirt.everything()) == (DOMAINS, before)
    lab.run("snapshot", "restore", "first")


def test_failed_save_tells_of_the_clocks_that_it_could_not_set(lab: Lab) -> None:
    note_as_finished(lab)
    make_unsavable("lab-worker-0")
    said = lab.fails("snapshot", "save", "clean")
    assert "save the memory of lab-worker-0" in said and "lab-cp-0: its clock is behind" in said, said


def test_copy_that_a_killed_save_left_running_ends_when_the_node_resumes(lab: Lab) -> None:
    layer = libvirt.POOL / "k8slab-layer.0123456789abcdef.qcow2"
    virsh("suspend", "lab-worker-0")
    virsh("blockcopy", "lab-worker-0", "vda", layer, "--shallow", "--transient-job", "--wait")
    lab.attempt("up", "--timeout", "0s")
    assert running_domains() == DOMAINS and "<mirror" not in virsh("dumpxml", "lab-worker-0")
    virsh("pool-refresh", "default")
    assert [it["name"] for it in lab.json("gc")["removed"]] == [layer.name]


def test_interrupted_save_does_too(lab: Lab) -> None:
    lab.run("snapshot", "save", "first")
    with lab.start("snapshot", "save", "second", "--json") as save:
        next(line for line in save.stderr if json.loads(line)["event"] == "begin")
        save.send_signal(signal.SIGINT)
        save.stderr.read()
    assert running_domains() == DOMAINS
    assert any(".second." in name for name in libvirt.everything()) == ("second" in names(lab))

    kill_at(lab.start("snapshot", "save", "third", "--json"), "save its memory")
    lab.run("snapshot", "restore", "first")
    assert running_domains() == DOMAINS
    lab.run("down")
    assert libvirt.leftovers() == set()
