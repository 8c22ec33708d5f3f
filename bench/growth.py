"""How time and memory grow with the number of snapshots, clusters and nodes. The guests only halt."""

import random

from clusters import time_command
from harness import libvirt
from harness.lab import Lab
from harness.programs import KUBERNETES, wait_for
from harness.small_mirror import halting_disk
from samples import Samples


def write_cluster(lab: Lab, nodes: str = "{role: control-plane, cpus: 1, memory: 1GiB}", more: str = "") -> None:
    (lab.folder / "halts.img").write_bytes(halting_disk())
    lab.write(f"name: lab\nimage: halts.img\nkubernetes: {{version: {KUBERNETES}}}\nnodes: [{nodes}]\n{more}")


def measure_snapshots(lab: Lab, samples: Samples, rounds: int) -> None:
    write_cluster(lab)
    lab.up_to_boot()
    for count in range(1, 101):
        if count <= rounds:
            time_command(lab, samples, "save, halted", "snapshot", "save", f"number-{count}")
        else:
            lab.run("snapshot", "save", f"number-{count}")
        for _ in range(rounds if count in (10, 100) else 0):
            time_command(lab, samples, f"list, {count} snapshots", "snapshot", "list")
    libvirt.clear()


def measure_gc(lab: Lab, samples: Samples, rounds: int) -> None:
    """Of clusters that are to stay, and once of as many that have expired."""
    for count in (3, 30):
        for ttl in ("1d", "1s"):
            write_cluster(lab, more=f"ttl: {ttl}")
            for number in range(count):
                lab.up_to_boot("--name", f"job{number}")
                libvirt.virsh("destroy", f"job{number}-cp-0")
            for _ in range(rounds if ttl == "1d" else 0):
                time_command(lab, samples, f"gc, {count} kept", "gc")
        wait_for("all to expire", lambda: len(lab.json("gc", "--dry-run")["removed"]) == count)
        time_command(lab, samples, f"gc, {count} expired", "gc")
        assert libvirt.everything() == set()
    libvirt.clear()


def measure_files(lab: Lab, samples: Samples, rounds: int) -> None:
    (lab.folder / "large").write_bytes(random.Random(1).randbytes(15_000_000))
    for count in (20, 200) * rounds:
        files = "files: [{source: large, path: /opt/large}]"
        write_cluster(lab, f"{{role: control-plane}}, {{role: machine, count: {count - 1}, memory: 64, {files}}}")
        time_command(lab, samples, f"plan, {count} nodes", "plan")
