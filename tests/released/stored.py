"""Puts what a release stored back where it was: in libvirt, in the pool and in K8SLAB_HOME."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import run
from harness.small_mirror import halting_disk

RELEASES = ("3882d7e", "3b8741d")
HOME = "@HOME@"
SNAPSHOT = "clean"
DISKS = ["lab-cp-0.qcow2", "lab-worker-0.qcow2", "lab-worker-0.data0.qcow2", "lab-worker-0.data1.qcow2"]


class ReleasedLab(Lab):
    """Has the files that one release was given, and can download nothing."""

    def __init__(self, folder: Path, release: str = RELEASES[-1]) -> None:
        super().__init__(folder)
        self.release = release
        self.data = data_of(release)
        for file in self.data.glob("*.yaml"):
            shutil.copy(file, folder)
        # The cache names its files by the mirror's URLs. Other tests may run that mirror, so the proxy is shut.
        self.environment |= {"K8SLAB_MIRRORS": str(folder / "mirrors.yaml"), "http_proxy": "http://127.0.0.1:9"}
        self.environment |= {"no_proxy": "", "NO_PROXY": ""}

    def text(self, path: str | Path) -> str:
        return (self.data / path).read_text().replace(HOME, str(self.folder))

    def stored(self, path: str) -> Any:
        return json.loads(self.text(path))


def data_of(release: str) -> Path:
    return Path(__file__).parent / "data" / release


def cluster_folder(lab: Lab, cluster: str) -> Path:
    return lab.folder / "k8slab/state/clusters" / cluster


def install_cache(lab: ReleasedLab, archive: str = "cache.tar.gz") -> Path:
    (lab.folder / "k8slab").mkdir(exist_ok=True)
    run("tar", "-xf", lab.data / archive, "-C", lab.folder / "k8slab")
    return lab.folder / "k8slab/cache/v1"


def make_volume(data: Path, name: str, volume: Any) -> None:
    if "backing" in volume:
        run("qemu-img", "create", "-f", "qcow2", "-u", "-b", POOL / volume["backing"], "-F", volume["backingFormat"],
            POOL / name, volume["bytes"])
    elif name.endswith(".qcow2"):
        run("qemu-img", "create", "-f", "qcow2", POOL / name, volume["bytes"])
    elif name.endswith(".iso"):
        # Only the Talos stand-in reads one.
        content = "user-data" if data.name == "talos" else "volumes.json"
        options = ("--format", "iso9660", "--options", "volume-id=CIDATA")
        run("bsdtar", "-cf", POOL / name, *options, "-C", data, content)
    elif name.endswith(".log"):
        (POOL / name).touch()
    elif not name.endswith(".memory.img"):
        (POOL / name).write_bytes(halting_disk())


def install_volumes(lab: ReleasedLab, cluster: str) -> None:
    data = lab.data / cluster
    if (data / "volumes.tar.zst").exists():
        run("tar", "-xf", data / "volumes.tar.zst", "-C", POOL)
    for name, volume in lab.stored(f"{cluster}/volumes.json").items():
        if name.endswith(".index.json"):
            shutil.copy(data / "index.json", POOL / name)
        elif not (POOL / name).exists():
            make_volume(data, name, volume)


def definitions(lab: ReleasedLab, cluster: str, kind: str) -> dict[str, str]:
    files = sorted((lab.data / cluster).glob(f"{kind}.*.xml"))
    return {file.stem.removeprefix(f"{kind}."): lab.text(file) for file in files}


def install_cluster(lab: ReleasedLab, cluster: str, *, running: bool = False) -> list[str]:
    """Returns its domains. Its snapshot lacks the memory until `save_memory`."""
    folder = cluster_folder(lab, cluster)
    folder.mkdir(mode=0o700, parents=True)
    for file in (lab.data / cluster / "folder").iterdir():
        (folder / file.name).write_text(lab.text(file))
        (folder / file.name).chmod(0o600)
    install_volumes(lab, cluster)

    if "default" not in virsh("pool-list", "--name"):
        virsh("pool-define-as", "default", "dir", "--target", POOL)
        virsh("pool-start", "default")
    virsh("pool-refresh", "default")
    for xml in definitions(lab, cluster, "filter").values():
        # libvirt takes seconds to apply the rules at each start, and k8slab never reads them back.
        virsh("nwfilter-define", "/dev/stdin", text=re.sub(r"(?s)<rule .*</rule>", "", xml) if running else xml)
    for kind, prefix in (("network", "net-"), ("domain", "")):
        for name, xml in definitions(lab, cluster, kind).items():
            virsh(f"{prefix}define", "/dev/stdin", text=xml)
            if running:
                virsh(f"{prefix}start", name)
    return list(definitions(lab, cluster, "domain"))


def snapshot_volume(lab: ReleasedLab, cluster: str, part: str) -> Path:
    (name,) = (name for name in lab.stored(f"{cluster}/volumes.json") if name.endswith(f".{SNAPSHOT}.{part}"))
    return POOL / name


def save_memory(lab: ReleasedLab, cluster: str, domain: str) -> None:
    """Saved memory is too large to keep, and suits only the QEMU that wrote it. This leaves the domain off."""
    memory = snapshot_volume(lab, cluster, f"{domain}.memory.img")
    virsh("save", domain, memory)
    file = snapshot_volume(lab, cluster, "index.json")
    index = json.loads(file.read_text())
    if memory.name in index.get("seals", {}):
        index["seals"][memory.name]["bytes"] = memory.stat().st_size
        file.write_text(json.dumps(index))
