"""What an export may hold, where it may go, and what cannot be saved at all."""

import contextlib
import json
import os
import socket
import subprocess
from typing import Any, Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import K8SLAB, KUBERNETES, run
from harness.small_mirror import SmallMirror
from harness.snapshots import note_as_finished, running_domains
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in

TALOS = f"""
name: lab
distro: talos
talos: {{version: 1.13.9}}
kubernetes: {{version: {KUBERNETES}}}
networks: [{{name: main, cidr: 10.17.3.0/24}}]
nodes: [{{role: control-plane, cpus: 1, memory: 1GiB}}]
"""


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


def is_exported_unasked(lab: Lab, snapshot: str) -> bool:
    lab.run("snapshot", "save", snapshot)
    result = lab.attempt("snapshot", "export", snapshot)
    assert (lab.folder / f"{snapshot}.k8slab").exists() == (result.returncode == 0)
    if result.returncode != 0:
        assert "--with-passwords" in result.stderr, result.stderr
        lab.run("snapshot", "export", snapshot, "--with-passwords")
    return result.returncode == 0


@contextlib.contextmanager
def editing_notes(lab: Lab) -> Iterator[dict[str, Any]]:
    path = lab.folder / "k8slab/state/clusters/lab/journal.json"
    journal = json.loads(path.read_text())
    yield journal["cluster"]
    path.write_text(json.dumps(journal))


@pytest.mark.parametrize(
    "more, is_plain",
    [
        ("", True),
        ("proxy: http://ci:secret@10.17.3.1:3128", False),
        ("logins: [{registry: '127.0.0.1:1', username: ci, password: secret}]", False),
    ],
)
def test_passwords_leave_only_when_the_user_says_so(lab: Lab, mirror: SmallMirror, more: str, is_plain: bool) -> None:
    mirror.publish_talos("1.13.9")
    mirror.publish_talos_images()
    lab.write(TALOS + more)
    with talos_stand_in(TalosCluster()):
        lab.run("up")
        assert is_exported_unasked(lab, "noted") == is_plain
        # This leaves only the digest of the nodes' settings, as 3b8741d did.
        with editing_notes(lab) as notes:
            del notes["passwords"]
        assert is_exported_unasked(lab, "unnoted") == is_plain


def test_password_that_is_taken_out_of_the_file_still_counts_and_a_plain_proxy_does_not(lab: Lab) -> None:
    for number, (login, is_plain) in enumerate((("", True), ("ci:secret@", False), ("", False))):
        lab.write_small(f"proxy: http://{login}10.17.3.1:3128", "memory: 1GiB")
        lab.up_to_boot()
        with editing_notes(lab) as notes:
            notes["formed"] = True
        assert is_exported_unasked(lab, f"number-{number}") == is_plain
        with editing_notes(lab) as notes:
            del notes["formed"]


def test_node_with_an_nvme_disk_is_refused_before_any_is_paused(lab: Lab) -> None:
    if tuple(map(int, libvirt.virsh("--version").split("."))) < (11, 5):
        pytest.skip("this libvirt has no NVMe disks")
    lab.write_small("  - {role: worker, cpus: 1, memory: 512, disks: [{size: 1GiB, bus: nvme}]}")
    lab.up_to_boot()
    assert "lab-worker-0 has an NVMe disk" in lab.fails("snapshot", "save", "clean")
    assert [libvirt.virsh("domstate", "--reason", name) for name in running_domains()] == ["running (booted)"] * 2
