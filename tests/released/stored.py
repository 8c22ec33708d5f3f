"""Puts what the release stored back where it was: in libvirt, in the pool and in K8SLAB_HOME."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import run
from harness.small_mirror import halting_disk

DATA = Path(__file__).parent / "data"
HOME = "@HOME@"
SNAPSHOT = "clean"


def stored(path: str) -> Any:
    return json.loads((DATA / path).read_text())


def offline_lab(folder: Path) -> Lab:
    lab = Lab(folder)
    for name in ("lab.yaml", "talos.yaml", "mirrors.yaml"):
        shutil.copy(DATA / name, folder)
    # The cache names its files by the mirror's URLs. Other tests may have that mirror running, so the proxy is shut.
    lab.environment |= {"K8SLAB_MIRRORS": str(folder / "mirrors.yaml"), "http_proxy": "http://127.0.0.1:9"}
    lab.environment |= {"no_proxy": "", "NO_PROXY": ""}
    return lab


def cluster_folder(lab: Lab, cluster: str) -> Path:
    return lab.folder / "k8slab/state/clusters" / cluster


def install_cache(lab: Lab, archive: str = "cache.tar.gz") -> Path:
    (lab.folder / "k8slab").mkdir(exist_ok=True)
    run("tar", "-xf", DATA / archive, "-C", lab.folder / "k8slab")
    return lab.folder / "k8slab/cache/v1"


def make_volume(cluster: str, name: str, volume: Any) -> None:
    if "backing" in volume:
        run("qemu-img", "create", "-f", "qcow2", "-u", "-b", POOL / volume["backing"], "-F", volume["backingFormat"],
            POOL / name, volume["bytes"])
    elif name.endswith(".qcow2"):
        run("qemu-img", "create", "-f", "qcow2", POOL / name, volume["bytes"])
    elif name.endswith(".index.json"):
        shutil.copy(DATA / cluster / "index.json", POOL / name)
    elif name.endswith(".iso"):
        # Only the Talos stand-in reads one.
        content = "user-data" if cluster == "talos" else "volumes.json"
        options = ("--format", "iso9660", "--options", "volume-id=CIDATA")
        run("bsdtar", "-cf", POOL / name, *options, "-C", DATA / cluster, content)
    elif name.endswith(".log"):
        (POOL / name).touch()
    elif not name.endswith(".memory.img"):
        (POOL / name).write_bytes(halting_disk())


def definitions(cluster: str, kind: str) -> dict[str, str]:
    files = sorted((DATA / cluster).glob(f"{kind}.*.xml"))
    return {file.stem.removeprefix(f"{kind}."): file.read_text() for file in files}


def install_cluster(lab: Lab, cluster: str, *, running: bool = False) -> list[str]:
    """Returns its domains. Its snapshot lacks the memory until `save_memory`."""
    folder = cluster_folder(lab, cluster)
    folder.mkdir(mode=0o700, parents=True)
    for file in (DATA / cluster / "folder").iterdir():
        (folder / file.name).write_text(file.read_text().replace(HOME, str(lab.folder)))
        (folder / file.name).chmod(0o600)
    for name, volume in stored(f"{cluster}/volumes.json").items():
        make_volume(cluster, name, volume)

    if "default" not in virsh("pool-list", "--name"):
        virsh("pool-define-as", "default", "dir", "--target", POOL)
        virsh("pool-start", "default")
    virsh("pool-refresh", "default")
    for xml in definitions(cluster, "filter").values():
        # libvirt takes seconds to apply the rules at each start, and k8slab never reads them back.
        virsh("nwfilter-define", "/dev/stdin", text=re.sub(r"(?s)<rule .*</rule>", "", xml) if running else xml)
    for kind, prefix in (("network", "net-"), ("domain", "")):
        for name, xml in definitions(cluster, kind).items():
            virsh(f"{prefix}define", "/dev/stdin", text=xml)
            if running:
                virsh(f"{prefix}start", name)
    return list(definitions(cluster, "domain"))


def snapshot_volume(cluster: str, part: str) -> Path:
    (name,) = (name for name in stored(f"{cluster}/volumes.json") if name.endswith(f".{SNAPSHOT}.{part}"))
    return POOL / name


def save_memory(cluster: str, domain: str) -> None:
    """Saved memory is too large to keep, and suits only the QEMU that wrote it. This leaves the domain off."""
    virsh("save", domain, snapshot_volume(cluster, f"{domain}.memory.img"))
