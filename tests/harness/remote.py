"""Two more hypervisors, which this machine reaches only over SSH, and the second only by way of the first."""

import contextlib
import shutil
import subprocess
from pathlib import Path
from typing import Iterator

from harness.programs import PROJECT, attempt, run, wait_for

URIS = ["qemu+ssh://near/system", "qemu+ssh://far/system"]


@contextlib.contextmanager
def remote_hypervisors(folder: Path) -> Iterator[None]:
    """Their guests share 10.18.0.0/24 on each one's bridge br0."""
    for name in ("host_key", "login_key"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name)
    shutil.copy(folder / "login_key.pub", folder / "authorized_keys")
    (folder / "known_hosts").write_text("* " + (folder / "host_key.pub").read_text())
    (folder / "ssh_config").write_text(
        "Host near\n HostName 10.19.0.1\nHost far\n HostName 10.18.0.2\n ProxyJump near\n"
        f"Host *\n User root\n IdentityFile {folder}/login_key\n UserKnownHostsFile {folder}/known_hosts\n"
    )

    with contextlib.ExitStack() as stack:
        # ssh ignores HOME, so its configuration is put where it looks next, in this mount namespace only.
        run("mount", "--bind", folder / "ssh_config", "/etc/ssh/ssh_config")
        stack.callback(run, "umount", "/etc/ssh/ssh_config")
        for bridge in ("uplinks", "lan"):
            run("ip", "link", "add", bridge, "up", "type", "bridge")
            stack.callback(run, "ip", "link", "delete", bridge)
        run("ip", "address", "add", "10.19.0.254/24", "dev", "uplinks")
        for number in ("1", "2"):
            host = stack.enter_context(subprocess.Popen([PROJECT / "tests/e2e/host/remote", folder, number]))
            stack.callback(host.kill)
        for uri in URIS:
            wait_for(uri, lambda: attempt("virsh", "--connect", uri, "version").returncode == 0)
        yield


def restart_hypervisor(name: str) -> None:
    """As after a reboot: libvirtd starts anew, and no network or pool is active."""
    run(
        "ssh",
        name,
        """
        for network in $(virsh net-list --name); do virsh net-destroy $network; done
        for pool in $(virsh pool-list --name); do virsh pool-destroy $pool; done
        pid=$(cat /run/libvirt/libvirtd.pid) && kill $pid && while [ -e /proc/$pid/exe ]; do sleep 0.1; done
        /usr/sbin/libvirtd --daemon --pid-file /run/libvirt/libvirtd.pid""",
    )
