"""Reaching into disks and exports. QEMU's monitor stands for the reads and writes of a guest that only halts."""

import hashlib
import json
from pathlib import Path
from typing import Any, Callable

from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import run


def note_as_finished(lab: Lab) -> None:
    """What `up` notes once Kubernetes runs."""
    (lab.folder / "k8slab/state/clusters/lab/journal.json").write_text('{"version": 1, "cluster": {"formed": true}}')


def write_disk(byte: int, domain: str = "lab-worker-0", offset: int = 0) -> None:
    """On its first extra disk."""
    command = f'qemu-io -d /machine/peripheral/virtio-disk1/virtio-backend "write -P {byte} {offset} 64k"'
    virsh("qemu-monitor-command", "--hmp", domain, command)
    virsh("suspend", domain)
    virsh("resume", domain)


def expect_on_disk(byte: int, domain: str = "lab-worker-0", offset: int = 0, pool: Path = POOL) -> None:
    run("qemu-io", "-U", "-r", "-c", f"read -P {byte} {offset} 64k", pool / f"{domain}.data0.qcow2")


def running_domains() -> list[str]:
    return sorted(virsh("list", "--name", "--state-running").split())


def repack(export: Path, target: Path, edit: Callable[[Path], Any], with_new_digests: bool = False) -> None:
    """`edit` gets the folder of the members. The result is not compressed."""
    (folder := target.with_suffix(".unpacked")).mkdir()
    names = run("bsdtar", "-tf", export).split()
    run("bsdtar", "-xSf", export, "-C", folder)
    edit(folder)
    if with_new_digests:
        digests = json.loads((folder / "digests.json").read_text())
        digests["export.json"] = hashlib.sha256((folder / "export.json").read_bytes()).hexdigest()
        (folder / "digests.json").write_text(json.dumps(digests))
    run("bsdtar", "-cf", target, "-C", folder, *(name for name in names if (folder / name).exists()))
    run("rm", "-r", folder)


def as_if_from_a_newer_qemu(folder: Path) -> None:
    contents = folder / "export.json"
    contents.write_text(contents.read_text().replace("pc-q35-", "pc-q35-9"))
