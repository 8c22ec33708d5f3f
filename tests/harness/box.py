"""The box: an emulated Debian 13 hypervisor inside the test host, with its own kernel, systemd and libvirt."""

import contextlib
import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any, Iterator

from harness.programs import PROJECT, Result, attempt, mounted, run, wait_for

URI = "qemu+ssh://box/system"
# QEMU's device for teaching, which a box with an IOMMU has.
SPARE_DEVICE = "0000:00:09.0"


class Box:
    """Commands run as `tester`, who is in the group libvirt and may use sudo."""

    def attempt(self, *words: object, text: str = "") -> Result:
        return attempt("ssh", "box", shlex.join(str(word) for word in words), input=text)

    def run(self, *words: object, text: str = "") -> str:
        result = self.attempt(*words, text=text)
        assert result.returncode == 0, f"{words}:\n{result.stdout}\n{result.stderr}"
        return result.stdout.strip()

    def json(self, *words: object) -> Any:
        return json.loads(self.run("k8slab", *words, "--json"))

    def virsh(self, *words: object) -> str:
        return self.run("virsh", "--quiet", "--connect", "qemu:///system", *words)

    def receive(self, file: Path) -> None:
        with file.open("rb") as content:
            run("ssh", "box", f"cat > {shlex.quote(file.name)}", stdin=content, input=None)

    def boot_id(self) -> str:
        """Empty while the box does not answer."""
        return self.attempt("cat", "/proc/sys/kernel/random/boot_id").stdout

    def wait_for_boot(self, other_than: str = "") -> None:
        wait_for("the box to boot", lambda: self.boot_id() not in ("", other_than), 600)
        self.attempt("systemctl", "is-system-running", "--wait")

    def reboot(self) -> None:
        before = self.boot_id()
        self.attempt("sudo", "systemctl", "reboot")
        self.wait_for_boot(before)


def qemu_command(image: Path, folder: Path, security: str, has_iommu: bool) -> list[str]:
    arguments = f"root=/dev/vda rootfstype=ext4 rw console=ttyS0 quiet mitigations=off audit=1 security={security}"
    options = {
        # Always emulated: the emulator's own AMD-V then gives the box a /dev/kvm on any machine.
        "machine": "q35,accel=tcg",
        "cpu": "qemu64,+svm,+npt",
        # With a second CPU, QEMU 7.2 can panic a kernel that patches its own code, as KVM's start makes it do.
        "smp": 1,
        "m": "4G",
        "kernel": image / "vmlinuz",
        "initrd": image / "initrd",
        "append": arguments + " audit_backlog_limit=8192 intel_iommu=on",
        "drive": f"file={folder}/box.qcow2,if=virtio,cache=unsafe",
        "nic": "tap,ifname=box,script=no,downscript=no,model=virtio-net-pci",
        "device": "virtio-rng-pci",
        "serial": f"file:{folder}/box.console",
        "display": "none",
    }
    words = [word for name, value in options.items() for word in (f"-{name}", str(value))]
    iommu = ["-device", "intel-iommu,intremap=on", "-device", "edu,addr=9"]
    return ["qemu-system-x86_64", *(iommu if has_iommu else []), *words]


@contextlib.contextmanager
def booted_box(folder: Path, security: str, has_iommu: bool = False) -> Iterator[Box]:
    """`security` is apparmor or selinux. While the box runs, ssh knows it by the name `box`."""
    image = Path(run(PROJECT / "tests/e2e/box/build").strip())
    run("qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", image / "disk.raw", folder / "box.qcow2")
    # A test's own folder can be too long for a socket's name.
    socket = Path(os.environ["TEST_HOST"]) / "box.ssh"
    (folder / "ssh_config").write_text(
        f"Host box\n HostName 10.20.0.2\n User tester\n IdentityFile {image}/key\n BatchMode yes\n"
        f" UserKnownHostsFile {image}/known_hosts\n ConnectTimeout 30\n ServerAliveInterval 15\n"
        f" ControlMaster auto\n ControlPath {socket}\n ControlPersist yes\n"
    )
    with contextlib.ExitStack() as stack:
        # ssh ignores HOME, so its configuration is put where it looks next, in this mount namespace only.
        stack.enter_context(mounted("--bind", folder / "ssh_config", "/etc/ssh/ssh_config"))
        run("ip", "tuntap", "add", "box", "mode", "tap")
        stack.callback(run, "ip", "link", "delete", "box")
        run("ip", "address", "add", "10.20.0.1/24", "dev", "box")
        run("ip", "link", "set", "box", "up")
        qemu = stack.enter_context(subprocess.Popen(qemu_command(image, folder, security, has_iommu)))
        stack.callback(qemu.kill)
        stack.callback(attempt, "ssh", "-O", "exit", "box")
        box = Box()
        box.wait_for_boot()
        yield box
