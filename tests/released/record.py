"""Writes the latest folder of data/ with that release's own binary. It is no test: see README.md."""

import json
import lzma
import re
import shutil
from pathlib import Path
from typing import Any, Iterator

from harness import libvirt
from harness.lab import Lab, kill_at
from harness.libvirt import POOL, virsh
from harness.programs import run
from harness.small_mirror import SmallMirror, halting_disk, small_mirror
from harness.snapshots import note_as_finished
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in
from released.scenes import SCENES, fields
from released.stored import DISKS, HOME, RELEASES, SNAPSHOT, ReleasedLab, cluster_folder, data_of

DATA = data_of(RELEASES[-1])
UBUNTU = "https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img"
SCHEMATIC = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"
TALOS = f"https://factory.talos.dev/image/{SCHEMATIC}/v1.13.9/nocloud-amd64.raw.xz"


def keep(path: str, text: str) -> None:
    (DATA / path).parent.mkdir(parents=True, exist_ok=True)
    # libvirt fills these in from the QEMU at hand.
    (DATA / path).write_text(re.sub(r"pc-q35-[\d.]+", "q35", re.sub(r" *<emulator>.*?</emulator>(\\n|\n)", "", text)))


def keep_json(path: str, value: Any) -> None:
    keep(path, json.dumps(value, indent=1) + "\n")


def pack(archive: str, folder: Path, *names: str) -> None:
    run("tar", "-caf", DATA / archive, "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-C", folder, *names)


def describe_volume(path: Path) -> dict[str, Any]:
    if path.suffix != ".qcow2":
        return {}
    info = json.loads(run("qemu-img", "info", "--force-share", "--output=json", path))
    volume = {"bytes": info["virtual-size"]}
    if "backing-filename" in info:
        volume |= {"backing": Path(info["backing-filename"]).name, "backingFormat": info["backing-filename-format"]}
    return volume


def leave_out_memory() -> None:
    """It holds QEMU's firmware. Zeros take its place behind libvirt's header, so that its length still fits."""
    for path in POOL.glob("*.memory.img"):
        with path.open("r+b") as file:
            length = path.stat().st_size
            file.truncate(92 + int.from_bytes(file.read(24)[20:], "little"))
            file.truncate(length)


def keep_cluster(lab: Lab, cluster: str, others: set[Path]) -> None:
    for domain in virsh("list", "--name").split():
        virsh("destroy", domain)
    shutil.rmtree(DATA / cluster, ignore_errors=True)
    for file in cluster_folder(lab, cluster).iterdir():
        if file.name != "k8slab.log":
            keep(f"{cluster}/folder/{file.name}", file.read_text().replace(str(lab.folder), HOME))
    dumps = {"domain": "dumpxml --inactive", "network": "net-dumpxml --inactive", "filter": "nwfilter-dumpxml"}
    for kind, name in map(str.split, libvirt.everything()):
        if kind in dumps and name.removeprefix("k8slab.").startswith(cluster):
            keep(f"{cluster}/{kind}.{name}.xml", virsh(f"{dumps[kind]} {name}").replace(str(lab.folder), HOME) + "\n")
    volumes = sorted(set(POOL.iterdir()) - others)
    keep_json(f"{cluster}/volumes.json", {path.name: describe_volume(path) for path in volumes})
    for index in (path for path in volumes if path.suffix == ".json"):
        keep(f"{cluster}/index.json", index.read_text())
    pack(f"{cluster}/volumes.tar.zst", POOL, *(path.name for path in volumes if path.suffix not in (".json", ".log")))


def record_talos_and_its_clone(lab: Lab) -> None:
    talos = TalosCluster(release="v1.13.9")
    with talos_stand_in(talos):
        lab.run("up", "talos.yaml", "--lock")
        lab.run("snapshot", "save", SNAPSHOT, "talos")
    virsh("destroy", "talos-cp-0")
    original = set(POOL.iterdir())
    with talos_stand_in(talos):
        lab.run("up", "--from", f"talos/{SNAPSHOT}", "--name", "try")
    keep_cluster(lab, "try", original)
    leave_out_memory()
    keep_cluster(lab, "talos", set(POOL.iterdir()) - original)


def record_lab_and_its_export(lab: Lab) -> None:
    others = set(POOL.iterdir())
    kill_at(lab.start("up", "lab.yaml", "--lock", "--json"), "wait for its lease")
    lab.run("stop", "lab", "--timeout", "0s")
    for byte, disk in enumerate(DISKS, 1):
        run("qemu-io", "-c", f"write -P {byte} 1M 64k", POOL / disk)
    lab.up_to_boot("lab.yaml")
    theirs = lab.write("current-context: home\ncontexts: [{name: home}]", "merged-kubeconfig")
    lab.environment["KUBECONFIG"] = str(theirs)
    lab.run("kubeconfig", "lab", "--merge")
    lab.run("snapshot", "save", SNAPSHOT, "lab")

    # Only a cluster that Kubernetes has come up on can be exported.
    journal = cluster_folder(lab, "lab") / "journal.json"
    notes = journal.read_text()
    note_as_finished(lab)
    lab.run("snapshot", "save", "formed", "lab")
    leave_out_memory()
    lab.run("snapshot", "export", "formed", "lab", "--output", DATA / "formed.k8slab")
    lab.run("snapshot", "delete", "formed", "lab")
    journal.write_text(notes)
    keep_cluster(lab, "lab", others)


def record_stored(folder: Path, mirror: SmallMirror) -> None:
    mirror.publish(UBUNTU, lzma.compress(halting_disk(text="k8slab-bake: done")), "SHA256SUMS")
    mirror.publish(TALOS, lzma.compress(halting_disk()))
    mirror.publish_talos_images()
    keep("mirrors.yaml", (mirror.folder / "mirrors.yaml").read_text())
    lab = ReleasedLab(folder)
    del lab.environment["http_proxy"]

    record_talos_and_its_clone(lab)
    record_lab_and_its_export(lab)
    for name in ("merged-kubeconfig", "k8slab.lock"):
        keep(name, (folder / name).read_text())
    others = set(POOL.iterdir())
    lab.up_to_boot("shared.yaml")
    keep_cluster(lab, "shared", others)
    lab.run("down", "shared")

    said = {"status try": lab.json("status", "try")}
    lab.run("down", "try")
    said |= {it: lab.json(*it.split()) for it in ("list", "status lab", "status talos", "snapshot list lab")}
    # It depends on the file system.
    del said["snapshot list lab"][0]["bytes"]
    keep_json("answers.json", said)

    pack("cache.tar.gz", folder / "k8slab", "cache")
    lab.run("bundle", "save", "lab.yaml", "--output", DATA / "lab.bundle")
    lab.environment["K8SLAB_HOME"] = str(folder / "offline")
    lab.run("bundle", "load", DATA / "lab.bundle")
    pack("cache-from-bundle.tar.gz", folder / "offline", "cache")


def commands_of(lab: Lab, *words: str) -> Iterator[tuple[str, Any]]:
    usage, below = {"arguments": [], "flags": []}, []
    for heading, body in re.findall(r"(?m)^(\w[\w ]*):\n((?: .*\n)+)", lab.run(*words, "--help")):
        for name, value in re.findall(r"(?m)^  (\S+)( \S+)?", body):
            if heading.startswith("Commands"):
                below.append(name)
            elif not name.startswith("-"):
                usage["arguments"].append(name)
            elif name != "-h,--help":
                usage["flags"].append(name + (" VALUE" if value else ""))
    if not below:
        yield " ".join(words), usage
    for name in below:
        yield from commands_of(lab, *words, name)


def keys_of(schema: Any, definitions: Any, path: str = "") -> Iterator[str]:
    for choice in schema.get("anyOf", [schema]):
        choice = definitions[choice["$ref"].split("/")[-1]] if "$ref" in choice else choice
        if "items" in choice:
            yield from keys_of(choice["items"], definitions, path)
        yield from (f"{path}={value}" for value in choice.get("enum", []))
        for key, inner in choice.get("properties", {}).items():
            yield (below := f"{path}.{key}".lstrip("."))
            yield from keys_of(inner, definitions, below)


def briefly(names: set[str]) -> list[str]:
    """Leaves out the entries that another repeats with a type."""
    return sorted(name for name in names if name and not any(other.startswith(name + ":") for other in names))


def test_record(tmp_path_factory: Any) -> None:
    with small_mirror(tmp_path_factory.mktemp("mirror")) as mirror:
        record_stored(tmp_path_factory.mktemp("lab"), mirror)
    printed = {}
    for name, scene in SCENES.items():
        libvirt.clear()
        lab = ReleasedLab(tmp_path_factory.mktemp(name))
        printed[name] = {command: briefly(fields(answer)) for command, answer in scene(lab).items()}
    schema = json.loads(lab.run("schema"))
    keep_json("interface.json", {
        "commands": dict(commands_of(lab)),
        "keys": list(dict.fromkeys(keys_of(schema, schema["$defs"]))),
        "fields": printed,
        "exitCodes": {"done": 0, "failed": 1, "usage": 2, "interrupted": 130},
    })
