"""One control plane and one worker: by hand, and with k8slab from nothing, a baked image, a snapshot or the cache."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from by_hand import ByHand
from harness import libvirt
from harness.extras import CRIO, can_get
from harness.lab import IMAGE, Lab
from harness.programs import K8SLAB, KUBERNETES, rebuild, run
from samples import Samples

CLUSTER = f"""
    name: lab
    image: {IMAGE}
    disposable: true
    kubernetes: {{version: {KUBERNETES}}}
    networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
    nodes: [{{role: control-plane, cpus: 2}}, {{role: worker, cpus: 1}}]
    """
DEPLOYMENT = """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app}
    spec:
      selector: {matchLabels: {app: app}}
      template:
        metadata: {labels: {app: app}}
        spec: {containers: [{name: app, image: "busybox:1.37", command: [sleep, "9999EDIT"]}]}
    """


def time_command(lab: Lab, samples: Samples, name: str, *words: str) -> None:
    peak = lab.folder / "peak"
    with samples.timing(name):
        output = run("/usr/bin/time", "-f%M", "-o", peak, K8SLAB, "--json", *words, cwd=lab.folder, env=lab.environment)
    samples.values["peak MB"].append(int(peak.read_text()) * 1024 / 1e6)
    is_cached = name.startswith("cached") and words[0] == "up"
    assert not is_cached or json.loads(output)["fromCache"]
    for phase in json.loads(output)["phases"] if is_cached or name in ("first", "clone") else []:
        samples.add(f"{name}/{phase['name']}", phase["seconds"])


def restore_full_disks(lab: Lab, samples: Samples) -> None:
    # Past the page cache, so that only the disks differ.
    for node in ("cp-0", "worker-0"):
        lab.ssh(node, "dd if=/dev/zero of=filler bs=16M count=160 oflag=direct")
    lab.run("snapshot", "save", "full")
    sizes = {snapshot["name"]: snapshot["bytes"] for snapshot in lab.json("snapshot", "list")}
    assert sizes["full"] > sizes["clean"] + 4.9 * 2**30
    for _ in range(3):
        time_command(lab, samples, "restore", "snapshot", "restore", "clean")
        time_command(lab, samples, "restore, 5 GiB", "snapshot", "restore", "full")
    lab.run("snapshot", "delete", "full")


def clone_twice_at_once(lab: Lab, samples: Samples) -> None:
    names = ["job-0", "job-1"]
    with samples.timing("two clones"), ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: lab.run("up", "--from", "lab/clean", "--name", name), names))
    for name in names:
        lab.run("down", name)


def export_and_import(lab: Lab, samples: Samples) -> None:
    time_command(lab, samples, "export", "snapshot", "export", "clean")
    for label, words in (("zstd -d", "-d clean.k8slab -o clean.tar"), ("zstd -T0", "-T0 clean.tar -o again")):
        with samples.timing(label):
            run("zstd", "--quiet", *words.split(), cwd=lab.folder)
    run("rm", "clean.tar", "again", cwd=lab.folder)
    time_command(lab, samples, "import", "snapshot", "import", "clean.k8slab", "--name", "copy")
    lab.run("down", "copy")
    (lab.folder / "clean.k8slab").unlink()


def make_clones(lab: Lab, samples: Samples) -> None:
    lab.run("down", "--keep-snapshots")
    for _ in range(3):
        time_command(lab, samples, "clone", "up", "--from", "lab/clean", "--name", "one")
        samples.values["clone MB"].append(sum(it.stat().st_blocks * 512 for it in libvirt.POOL.glob("one-*")) / 1e6)
        lab.run("down", "one")
    for _ in range(2):
        clone_twice_at_once(lab, samples)


def time_miss(lab: Lab, samples: Samples) -> None:
    """One run gives both a later `up` and what the cache adds to it: its own phases, and one more wait for Ready."""
    with samples.timing("baked"):
        result = lab.attempt("up", "--cache", "--json")
    assert result.returncode == 0, result.stderr
    phases = [it for it in map(json.loads, result.stderr.splitlines()) if it["event"] == "phase"]
    added = [it for it in phases if it["name"] == "cache"] + [[it for it in phases if it["name"] == "ready"][-1]]
    samples.add("miss", sum(it["seconds"] for it in added))
    samples.values["baked"][-1] -= samples.values["miss"][-1]
    for name in dict.fromkeys(it["name"] for it in phases if it not in added):
        samples.add(f"baked/{name}", sum(it["seconds"] for it in phases if it["name"] == name and it not in added))


def use_the_cache(lab: Lab, samples: Samples) -> None:
    def time_hit(name: str, *words: str) -> None:
        time_command(lab, samples, name, "up", "--cache", *words)
        lab.run("down")

    for number in range(3):
        time_hit("cached")
        time_command(lab, samples, "cached run", "run", "--cache", "--name", f"job-{number}", "--", "true")
    lab.write(CLUSTER + "addons: [{manifest: app.yaml}]")
    for number in range(3):
        lab.write(DEPLOYMENT.replace("EDIT", str(number)), "app.yaml")
        time_hit("cached, edited")
    lab.write(CLUSTER)
    lab.run("run", "--cache-dir", "kept", "--", "true")


def replace_the_kubelet(lab: Lab, samples: Samples) -> None:
    lab.write(CLUSTER.replace("kubernetes: {", "kubernetes: {from: kubelet, "))
    for number in range(3):
        rebuild("kubelet", lab.folder, f"build {number}")
        time_command(lab, samples, "new kubelet", "up")
    lab.write(CLUSTER)


def use_crio(lab: Lab, samples: Samples) -> None:
    lab.write(CLUSTER + "runtime: cri-o")
    lab.bake()
    time_command(lab, samples, "baked, CRI-O", "up")
    lab.run("down")
    lab.write(CLUSTER)


def one_round(lab: Lab, by_hand: ByHand, samples: Samples) -> None:
    with samples.timing("baseline") as step:
        by_hand.make_cluster(step)
    libvirt.clear()

    lab.run("images", "prune")
    time_command(lab, samples, "first", "up")
    time_command(lab, samples, "down", "down")

    time_miss(lab, samples)
    for _ in range(3):
        time_command(lab, samples, "noop", "up")
    time_command(lab, samples, "save", "snapshot", "save", "clean")
    restore_full_disks(lab, samples)
    make_clones(lab, samples)
    export_and_import(lab, samples)
    for _ in range(3):
        lab.run("down", "--keep-snapshots")
        time_command(lab, samples, "from", "up", "--from", "clean")
    replace_the_kubelet(lab, samples)
    time_command(lab, samples, "down", "down")

    use_the_cache(lab, samples)

    (baked,) = libvirt.POOL.glob("k8slab-baked.*")
    with samples.timing("floor"):
        by_hand.boot_one(baked)
    libvirt.clear()

    time_command(lab, samples, "cached, from a file", "up", "--cache-dir", "kept")
    lab.run("down")
    libvirt.clear()
    shutil.rmtree(lab.folder / "kept")
    if can_get(CRIO):
        use_crio(lab, samples)


def measure(lab: Lab, samples: Samples, rounds: int) -> None:
    lab.write(CLUSTER)
    by_hand = ByHand(lab)
    for _ in range(rounds):
        one_round(lab, by_hand, samples)
