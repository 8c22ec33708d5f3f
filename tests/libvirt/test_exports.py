"""What an export may hold, where it may go, and what cannot be saved at all."""

import os
import socket
import subprocess

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import K8SLAB, run
from harness.snapshots import note_as_finished, running_domains


def test_export_and_import_go_through_pipes(lab: Lab) -> None:
    lab.write_small(node="memory: 1GiB")
    lab.up_to_boot()
    note_as_finished(lab)
    lab.run("snapshot", "save", "clean")
    files = set(lab.folder.rglob("*"))
    for number, line in enumerate((
        "k8slab snapshot export clean -o - | k8slab snapshot import - $name",
        "k8slab snapshot export clean -o /dev/stdout | k8slab snapshot import /dev/stdin $name",
        "k8slab snapshot import <(k8slab snapshot export clean -o /dev/fd/3 3>&1 >&2) $name",
    )):
        environment = {**lab.environment, "PATH": f"{K8SLAB.parent}:{os.environ['PATH']}", "name": f"--name=c{number}"}
        run("bash", "-o", "pipefail", "-c", line, cwd=lab.folder, env=environment)
        assert [it["state"] for it in lab.json("snapshot", "list", f"c{number}")] == ["saved"]
    assert set(lab.folder.rglob("*")) == files

    before = libvirt.everything()
    whole = subprocess.check_output([K8SLAB, *"snapshot export clean lab -o -".split()], env=lab.environment)
    ours, theirs = socket.socketpair()
    command = [K8SLAB, *"snapshot import - --name cut".split()]
    with ours, theirs, subprocess.Popen(command, env=lab.environment, stdin=theirs, stderr=subprocess.PIPE) as cut:
        ours.sendall(whole[: len(whole) // 2])
        ours.close()
        said = cut.communicate()[1].decode()
    assert cut.returncode == 1 and "standard input is damaged" in said and "/proc" not in said, said
    assert libvirt.everything() == before
    assert "--json" in lab.fails("snapshot", "export", "clean", "-o", "-", "--json", code=2)


def test_node_with_an_nvme_disk_is_refused_before_any_is_paused(lab: Lab) -> None:
    if tuple(map(int, libvirt.virsh("--version").split("."))) < (11, 5):
        pytest.skip("this libvirt has no NVMe disks")
    lab.write_small("  - {role: worker, cpus: 1, memory: 512, disks: [{size: 1GiB, bus: nvme}]}")
    lab.up_to_boot()
    assert "lab-worker-0 has an NVMe disk" in lab.fails("snapshot", "save", "clean")
    assert [libvirt.virsh("domstate", "--reason", name) for name in running_domains()] == ["running (booted)"] * 2
