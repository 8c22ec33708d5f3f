"""What clones gain from mapping their snapshot's memory."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import libvirt
from harness.lab import IMAGE, Lab
from harness.programs import KUBERNETES
from harness.small_mirror import halting_disk
from harness.snapshots import note_as_finished, running_domains
from samples import Samples

CLUSTER = f"name: lab\nkubernetes: {{version: {KUBERNETES}}}\nlibvirt: {{overcommit: 20}}\ndisposable: true\n"
# With 5 GiB that are not zeros.
FILL = """sudo mount -t tmpfs -o size=6g tmpfs /mnt &&
python3 -c "open('/mnt/filler', 'wb').writelines([b'x' * 2**24] * 320)"
"""


def cloning(name: str, snapshot: str) -> tuple[str, ...]:
    return ("up", "--from", f"lab/{snapshot}", "--name", name)


def held_by_all_guests() -> int:
    """Each shared page counts once."""
    pids = [file.read_text() for file in Path("/run/libvirt/qemu").glob("*-cp-0.pid")]
    figures = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(size) << 10 for size in re.findall(r"^Pss: +(\d+)", figures, re.MULTILINE))


def time_clone(lab: Lab, samples: Samples, label: str, snapshot: str) -> None:
    with samples.timing(f"clone, {label}"):
        lab.run(*cloning("one", snapshot))
    (held,) = (it["memoryBytes"] for it in lab.json("list") if it["name"] == "one")
    samples.add(f"GiB held, {label}", held / 2**30)
    lab.run("down", "one")


def keep_twenty(lab: Lab, samples: Samples) -> None:
    names = [f"job-{number}" for number in range(20)]
    for name in names:
        lab.run(*cloning(name, "light"))
        libvirt.virsh("suspend", f"{name}-cp-0")
    samples.add("GiB held, twenty clones", held_by_all_guests() / 2**30)
    for name in names:
        lab.run("down", name)


def measure(lab: Lab, samples: Samples, rounds: int) -> None:
    lab.write(f"{CLUSTER}image: {IMAGE}\nnodes: [{{role: control-plane, cpus: 2, memory: 8GiB}}]")
    lab.run("up")
    lab.run("snapshot", "save", "light")
    lab.environment["K8SLAB_COPY_MEMORY"] = "1"
    lab.run("snapshot", "save", "whole")
    del lab.environment["K8SLAB_COPY_MEMORY"]
    lab.ssh("cp-0", FILL)
    lab.run("snapshot", "save", "full")
    lab.run("down", "--keep-snapshots")
    for _ in range(rounds):
        for label, snapshot in (("1 GiB", "light"), ("6 GiB", "full"), ("copied", "whole")):
            time_clone(lab, samples, label, snapshot)
    keep_twenty(lab, samples)
    lab.run("down")


def measure_many(lab: Lab, samples: Samples, rounds: int) -> None:
    """The guests only halt, so each `up` ends once its node runs, at the first question to it."""
    (lab.folder / "halts.img").write_bytes(halting_disk(text="k8slab-bake: done"))
    lab.write(f"{CLUSTER}image: halts.img\nnodes: [{{role: control-plane, cpus: 1, memory: 1GiB}}]")
    lab.up_to_boot()
    note_as_finished(lab)
    lab.run("snapshot", "save", "clean")
    lab.run("down", "--keep-snapshots")
    names = [f"job-{number}" for number in range(25)]
    for label, at_once in (("25 clones in turn", 1), ("25 clones at once", 25)) * rounds:
        with samples.timing(label), ThreadPoolExecutor(at_once) as pool:
            list(pool.map(lambda name: lab.fails(*cloning(name, "clean"), "--timeout", "0s"), names))
        assert len(running_domains()) == len(names)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda name: lab.run("down", name), names))
    lab.run("down")
