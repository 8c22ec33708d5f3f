"""One control plane and one worker: by hand, and with k8slab from nothing, from a baked image and from a snapshot."""

import json

from by_hand import ByHand
from harness import libvirt
from harness.lab import IMAGE, Lab
from harness.programs import K8SLAB, KUBERNETES, run
from samples import Samples

CLUSTER = f"""
    name: lab
    image: {IMAGE}
    disposable: true
    kubernetes: {{version: {KUBERNETES}}}
    networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
    nodes: [{{role: control-plane, cpus: 2}}, {{role: worker, cpus: 1}}]
    """


def time_command(lab: Lab, samples: Samples, name: str, *words: str) -> None:
    peak = lab.folder / "peak"
    with samples.timing(name):
        output = run("/usr/bin/time", "-f%M", "-o", peak, K8SLAB, *words, "--json", cwd=lab.folder, env=lab.environment)
    samples.values["peak MB"].append(int(peak.read_text()) * 1024 / 1e6)
    for phase in json.loads(output)["phases"] if name in ("first", "baked") else []:
        samples.add(f"{name}/{phase['name']}", phase["seconds"])


def one_round(lab: Lab, by_hand: ByHand, samples: Samples) -> None:
    with samples.timing("baseline") as step:
        by_hand.make_cluster(step)
    libvirt.clear()

    lab.run("images", "prune")
    time_command(lab, samples, "first", "up")
    time_command(lab, samples, "down", "down")

    time_command(lab, samples, "baked", "up")
    for _ in range(3):
        time_command(lab, samples, "noop", "up")
    time_command(lab, samples, "save", "snapshot", "save", "clean")
    for _ in range(3):
        time_command(lab, samples, "restore", "snapshot", "restore", "clean")
    for _ in range(3):
        lab.run("down", "--keep-snapshots")
        time_command(lab, samples, "from", "up", "--from", "clean")
    time_command(lab, samples, "down", "down")

    (baked,) = libvirt.POOL.glob("k8slab-baked.*")
    with samples.timing("floor"):
        by_hand.boot_one(baked)
    libvirt.clear()


def measure(lab: Lab, samples: Samples, rounds: int) -> None:
    lab.write(CLUSTER)
    by_hand = ByHand(lab)
    for _ in range(rounds):
        one_round(lab, by_hand, samples)
