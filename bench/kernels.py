"""A single node with a kernel of the user's, beside one with its image's: the same release, and the same arguments."""

from harness.lab import IMAGE, Lab
from harness.programs import KUBERNETES, debian_kernel
from samples import Samples

CLUSTER = f"name: lab\nimage: {IMAGE}\ndisposable: true\nkubernetes: {{version: {KUBERNETES}}}\n"
ARGUMENTS = "[quiet, mitigations=off, norandmaps, init_on_alloc=0, audit=0]"


def write(lab: Lab, flavour: str) -> None:
    kernel = f"{{from: {debian_kernel('trixie', flavour)}, args: {ARGUMENTS}}}" if flavour else "{}"
    lab.write(f"{CLUSTER}nodes: [{{role: control-plane, kernel: {kernel}}}]")


def time_hits(lab: Lab, samples: Samples, label: str) -> None:
    for _ in range(3):
        lab.run("down")
        with samples.timing(f"hit, {label}"):
            assert lab.json("up", "--cache")["fromCache"]


def measure(lab: Lab, samples: Samples, rounds: int) -> None:
    write(lab, "")
    lab.bake()
    for turn in range(rounds):
        for label, flavour in (("image's kernel", ""), ("own kernel", "cloud-amd64")):
            lab.run("down")
            write(lab, flavour)
            # A new label gives a new key, so that this is a miss.
            lab.edit("kernel: {", f"labels: {{round: r{turn}}}, kernel: {{")
            result = lab.json("up", "--cache")
            saving = sum(phase["seconds"] for phase in result["phases"] if phase["name"] == "cache")
            samples.add(f"up, {label}", result["seconds"] - saving)
            time_hits(lab, samples, label)
        with samples.timing("stop and start"):
            lab.run("stop")
            lab.run("start")
        lab.edit("cloud-amd64", "amd64")
        with samples.timing("change of kernel"):
            lab.run("up")
    lab.run("down")
    lab.run("images", "prune")
