"""What the test host's libvirt holds, as virsh tells it."""

import os
from pathlib import Path

from harness.programs import attempt, run

POOL = Path("/var/lib/libvirt/images")


def virsh(*words: object, uri: str = "qemu:///system", text: str = "") -> str:
    assert "TEST_HOST" in os.environ, "these tests run inside tests/e2e/host/run"
    return run("virsh", "--quiet", "--connect", uri, *words, input=text).strip()


def everything(uri: str = "qemu:///system") -> set[str]:
    """Every domain, network, k8slab filter and volume, but for the base volumes that clusters share."""
    found = {f"domain {name}" for name in virsh("list", "--all", "--name", uri=uri).split()}
    found |= {f"network {name}" for name in virsh("net-list", "--all", "--name", uri=uri).split()}
    found |= {f"filter {name}" for name in virsh("nwfilter-list", uri=uri).split() if name.startswith("k8slab")}
    for pool in virsh("pool-list", "--name", uri=uri).split():
        virsh("pool-refresh", pool, uri=uri)
        names = [line.split()[0] for line in virsh("vol-list", pool, uri=uri).splitlines()]
        found |= {f"volume {name}" for name in names if not name.startswith("k8slab-base.")}
    return found


def definitions() -> dict[str, str]:
    """The XML of every domain and network. That of a running domain changes when it restarts."""
    domains = {name: virsh("dumpxml", name) for name in virsh("list", "--all", "--name").split()}
    return domains | {name: virsh("net-dumpxml", name) for name in virsh("net-list", "--all", "--name").split()}


def clear() -> None:
    """Removes whatever a test has left, so that the next starts from nothing."""
    for name in virsh("list", "--all", "--name").split():
        attempt("virsh", "destroy", name)
        attempt("virsh", "undefine", "--nvram", "--managed-save", "--snapshots-metadata", name)
    for name in virsh("net-list", "--all", "--name").split():
        attempt("virsh", "net-destroy", name)
        attempt("virsh", "net-undefine", name)
    for name in virsh("pool-list", "--all", "--name").split():
        attempt("virsh", "pool-destroy", name)
        attempt("virsh", "pool-undefine", name)
    run("find", POOL, "-mindepth", 1, "-delete")
