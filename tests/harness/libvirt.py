"""What the test host's libvirt holds, as virsh tells it."""

import os
import re
from pathlib import Path

from harness.programs import attempt, run, wait_for, with_environment

POOL = Path("/var/lib/libvirt/images")


def virsh(*words: object, uri: str = "qemu:///system", text: str = "") -> str:
    assert "TEST_HOST" in os.environ, "these tests run inside tests/e2e/host/run"
    return run("virsh", "--quiet", "--connect", uri, *words, input=text).strip()


def everything(uri: str = "qemu:///system") -> set[str]:
    """Every domain, network, k8slab filter and volume, but for the whole volumes that clusters share, and those by
    which running nodes hold on to their mapped memory."""
    running = "|".join(virsh("list", "--name", uri=uri).split())
    unlisted = rf"k8slab-(base|baked)\.\w+\.\w+|k8slab-resumed\.\w+\.({running})\.memory\.qcow2"
    found = {f"domain {name}" for name in virsh("list", "--all", "--name", uri=uri).split()}
    found |= {f"network {name}" for name in virsh("net-list", "--all", "--name", uri=uri).split()}
    found |= {f"filter {name}" for name in virsh("nwfilter-list", uri=uri).split() if name.startswith("k8slab")}
    for pool in virsh("pool-list", "--name", uri=uri).split():
        virsh("pool-refresh", pool, uri=uri)
        names = [line.split()[0] for line in virsh("vol-list", pool, uri=uri).splitlines()]
        found |= {f"volume {name}" for name in names if not re.fullmatch(unlisted, name)}
    return found


def wait_for_domain(prefix: str) -> None:
    wait_for(
        prefix, lambda: any(name.startswith(prefix) for name in virsh("list", "--name", "--state-running").split())
    )


def wait_for_no_domain() -> None:
    wait_for("the domains to stop", lambda: not virsh("list", "--name"))


def release() -> tuple[int, ...]:
    return tuple(map(int, virsh("--version").split(".")))


def restart_daemon(signal_number: int, **variables: object) -> None:
    pid_file = Path("/run/libvirt/libvirtd.pid")
    pid = int(pid_file.read_text())
    os.kill(pid, signal_number)
    wait_for("libvirtd to end", lambda: not Path(f"/proc/{pid}/exe").exists())
    command = ("libvirtd", "--daemon", "--pid-file", pid_file)
    wait_for("libvirtd to start", lambda: attempt(*command, env=with_environment(**variables)).returncode == 0)


def definitions() -> dict[str, str]:
    """The XML of every domain and network. That of a running domain changes when it restarts."""
    domains = {name: virsh("dumpxml", name) for name in virsh("list", "--all", "--name").split()}
    return domains | {name: virsh("net-dumpxml", name) for name in virsh("net-list", "--all", "--name").split()}


def leftovers() -> set[str]:
    """`everything`, with locks, the files that libvirt keeps for domains and networks, and the host's interfaces."""
    patterns = ("dnsmasq/*", "qemu/nvram/*", "qemu/save/*", "swtpm/*", "images/*.unfinished")
    files = {str(path) for pattern in patterns for path in POOL.parent.glob(pattern)}
    locks = {line.split(maxsplit=1)[1] for line in virsh("secret-list").splitlines()}
    return everything() | files | locks | {path.name for path in Path("/sys/class/net").glob("k8slab*")}


def clear() -> None:
    """Removes whatever a test has left, so that the next starts from nothing."""
    for name in virsh("list", "--all", "--name").split():
        attempt("virsh", "destroy", name)
        attempt("virsh", "undefine", "--nvram", "--managed-save", "--snapshots-metadata", name)
    for name in virsh("net-list", "--all", "--name").split():
        attempt("virsh", "net-destroy", name)
        attempt("virsh", "net-undefine", name)
    # A filter that refers to another must go first.
    for name in [name for name in virsh("nwfilter-list").split() if name.startswith("k8slab")] * 2:
        attempt("virsh", "nwfilter-undefine", name)
    for line in virsh("secret-list").splitlines():
        attempt("virsh", "secret-undefine", line.split()[0])
    for name in virsh("pool-list", "--all", "--name").split():
        attempt("virsh", "pool-destroy", name)
        attempt("virsh", "pool-undefine", name)
    run("find", POOL, "-mindepth", 1, "-delete")
