"""Runs the benchmarks, and prints their medians and ratios. docs/performance.md has the method."""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

import addons
import clusters
import forwarding
import growth
import kernels
import memory
import plumbing
import transfers
from harness.lab import Lab
from harness.programs import PROJECT
from samples import Samples

# Each ratio's name, its two measurements, and its target.
RATIOS = {
    "first": ("first", "baseline", "at most 0.8"),
    "baked": ("baked", "baseline", "at most 0.5"),
    "restore": ("restore", "baseline", "at most 0.006"),
    "fullRestore": ("restore, 5 GiB", "restore", "at most 1.3"),
    "clone": ("clone", "baseline", "at most 0.006"),
    "twoClones": ("two clones", "baseline", "at most 0.02"),
    "fullMemory": ("clone, 6 GiB", "clone, 1 GiB", "at most 1.3"),
    "ownMemory": ("GiB held, 1 GiB", "GiB held, copied", "at most 0.15"),
    "manyAtOnce": ("25 clones at once", "25 clones in turn", "at most 0.6"),
    "export": ("export", "zstd -T0", "at most 1.2"),
    "import": ("import", "zstd -d", "at most 1.2"),
    "from": ("from", "baseline", "at most 0.05"),
    "cachedUp": ("cached", "baseline", "at most 0.006"),
    "cachedRun": ("cached run", "baseline", "at most 0.02"),
    "cachedEdit": ("cached, edited", "baseline", "at most 0.05"),
    "cachedFromFile": ("cached, from a file", "baseline", "at most 0.05"),
    "cacheCost": ("miss", "baseline", "at most 0.02"),
    "ownKernel": ("up, own kernel", "up, image's kernel", "at most 1.1"),
    "ownKernelHit": ("hit, own kernel", "hit, image's kernel", "at most 1"),
    "kernelChange": ("change of kernel", "stop and start", "at most 1.5"),
    "crio": ("baked, CRI-O", "baked", "at most 1.2"),
    "newKubelet": ("new kubelet", "baseline", "at most 0.1"),
    "noop": ("noop", "baseline", "at most 0.01"),
    "down": ("down", "baseline", "at most 0.01"),
    "floor": ("floor", "baseline", ""),
    "scaling": ("50 nodes", "5 nodes", "at most 12"),
    "snapshotList": ("list, 100 snapshots", "list, 10 snapshots", "at most 12"),
    "listToSave": ("list, 100 snapshots", "save, halted", "at most 2"),
    "gcKept": ("gc, 30 kept", "gc, 3 kept", "at most 12"),
    "gcExpired": ("gc, 30 expired", "gc, 3 expired", "at most 12"),
    "files": ("plan, 200 nodes", "plan, 20 nodes", "at most 12"),
    "smallApply": ("10 objects, k8slab", "10 objects, kubectl", ""),
    "largeApply": ("1000 objects, k8slab", "1000 objects, kubectl", "at most 0.5"),
    "unchangedApply": ("1000 objects, unchanged", "1000 objects, kubectl again", ""),
    "chart": ("chart, k8slab", "chart, helm", "at most 1.1"),
    "smallLoad": ("1 MiB, load", "1 MiB, ssh and ctr", "at most 1"),
    "largeLoad": ("500 MiB, load", "500 MiB, ssh and ctr", "at most 1"),
    "smallCopy": ("1 MiB, cp", "1 MiB, scp", "at most 1"),
    "largeCopy": ("500 MiB, cp", "500 MiB, scp", "at most 1"),
    "unpacking": ("curl | xz -d", "images pull", "at least 0.8"),
    "forwarding": ("2 GiB, socat", "2 GiB, k8slab", "at least 0.9"),
}
PARTS = {
    "scaling": plumbing.measure_scaling,
    "snapshots": growth.measure_snapshots,
    "gc": growth.measure_gc,
    "files": growth.measure_files,
    "addons": addons.measure,
    "unpacking": plumbing.measure_unpacking,
    "forwarding": forwarding.measure_forwarding,
    "transfers": transfers.measure,
    "many": memory.measure_many,
    "clusters": clusters.measure,
    "memory": memory.measure,
    "kernels": kernels.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=3, help="the parts without Kubernetes get at least 3")
    parser.add_argument("--parts", default=",".join(PARTS))
    arguments = parser.parse_args()

    samples = Samples()
    for part in arguments.parts.split(","):
        print(f"{part}:")
        rounds = arguments.rounds if part in ("transfers", "clusters", "kernels") else max(arguments.rounds, 3)
        PARTS[part](Lab(Path(tempfile.mkdtemp(prefix="bench"))), samples, rounds)

    peak = max(samples.values.pop("peak MB", [0]))
    clone_space = max(samples.values.pop("clone MB", [0]))
    medians = samples.medians()
    ratios = {name: medians[top] / medians[bottom] for name, (top, bottom, _) in RATIOS.items() if top in medians}
    cpu = {name: statistics.median(values) for name, values in samples.qemu_seconds.items()}
    print(f"\n{'Seconds':30}{'median':>8}{'least':>8}{'most':>8}{'QEMU CPU':>10}")
    for name in sorted(medians, key=lambda name: (name.split("/")[0], "/" in name)):
        label, values = "  " + name.split("/")[1] if "/" in name else name, samples.values[name]
        used = f"{cpu[name]:10.1f}" if name in cpu else ""
        print(f"  {label:28}{medians[name]:8.2f}{min(values):8.2f}{max(values):8.2f}{used}")
    print("\nRatios:")
    for name, ratio in ratios.items():
        print(f"  {name:24}{ratio:8.3f}  {RATIOS[name][2]}")
    if peak:
        print(f"\nPeak memory of k8slab: {peak:.0f} MB, and at most 150 are allowed")
    if clone_space:
        print(f"Disk space of a new clone: {clone_space:.0f} MB")
    result: dict[str, object] = {"ratios": ratios, "medians": medians, "samples": samples.values}
    result |= {"qemuSeconds": samples.qemu_seconds, "peakMB": peak, "cloneMB": clone_space, "cpus": os.cpu_count()}
    (PROJECT / "build/bench.json").write_text(json.dumps(result, indent=2) + "\n")


if __name__ == "__main__":
    main()
