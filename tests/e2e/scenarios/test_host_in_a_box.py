"""The package on a distribution's own hypervisor, under AppArmor and under SELinux. The guests there only halt."""

import json
import re
import time
from pathlib import Path
from typing import Iterator

import pytest

from harness import libvirt
from harness.box import SPARE_DEVICE, URI, Box, booted_box
from harness.kernels import kernel_files
from harness.lab import Lab, kill_at
from harness.programs import KUBERNETES, PROJECT, wait_for
from harness.small_mirror import BAKED_TEXT, SmallMirror, halting_disk, small_mirror, tar_gz

# The boot ROM takes a lease and falls back on the disk, which says that it has baked and halts.
CLUSTER = f"""
name: lab
autostart: true
image: halting.raw
kubernetes: {{version: {KUBERNETES}}}
networks: [{{cidr: 10.17.3.0/24, allow: [{{proto: tcp, ports: 30080}}]}}]
nodes: [{{role: control-plane, cpus: 1, memory: 1GiB, disk: 1GiB, disks: [1GiB], vm: {{boot: [network, hd]}}}}]
"""
NODE = "lab-cp-0"

# Debian's SELinux policy refuses these looks at /proc, /sys and /usr/sbin, and io_uring, whoever starts the domain or
# the network. The programs do without.
HARMLESS = {
    "svirt_t": {"svirt_t", "sysctl_vm_t", "sysctl_vm_overcommit_t", "sysfs_t", "virtd_t"},
    "virt_leaseshelper_t": {"proc_t", "sysctl_kernel_t"},
    "virtlogd_t": {"bin_t"},
    # At a boot, libvirtd may look at /dev/kvm before udev has labelled it.
    "virtd_t": {"event_device_t"},
}

# As on GitHub's Ubuntu: a group alone guards libvirt's socket, and the user is in neither that group nor kvm.
LIKE_A_RUNNER = """
useradd --create-home runner
echo 'runner ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers.d/runner
echo 'auth_unix_rw = "none"' >> /etc/libvirt/libvirtd.conf
systemctl restart libvirtd
chgrp libvirt /run/libvirt/libvirt-sock
chmod 660 /run/libvirt/libvirt-sock
"""


@pytest.fixture(scope="module")
def package() -> Path:
    """`tests/e2e/run` has built it."""
    (deb,) = (PROJECT / "build/package").glob("*.deb")
    return deb


@pytest.fixture(scope="module")
def mirror(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SmallMirror]:
    with small_mirror(tmp_path_factory.mktemp("mirror")) as served:
        yield served


def install(box: Box, lab: Lab, package: Path) -> None:
    lab.run("bundle", "save")
    for file in (package, *(lab.folder / name for name in ("cluster.yaml", "halting.raw", "lab.bundle"))):
        box.receive(file)
    box.run("sudo", "dpkg", "--install", package.name)
    box.run("k8slab", "bundle", "load", "lab.bundle")


def findings(box: Box) -> dict[str, dict[str, str]]:
    return {check["check"]: check for check in box.json("doctor")["checks"]}


def up_to_the_lease(box: Box) -> None:
    """Interrupts `up` when it has seen the lease, since no guest will answer SSH."""
    script = "k8slab up 2> up.log & until grep -q 'wait for SSH' up.log; do kill -0 $! || break; sleep 1; done; kill $!"
    said = box.run("bash", "-c", f": > up.log; {script}; wait; cat up.log")
    assert "wait for its lease: done" in said and "install Kubernetes itself" not in said, said


def console_log(box: Box) -> str:
    box.run("k8slab", "logs")
    return box.run("tar", "-xOf", "lab-logs.tar.gz", f"lab/nodes/{NODE}/console.log")


def check_the_node(box: Box, security: str) -> None:
    definition = box.virsh("dumpxml", NODE)
    assert "<domain type='kvm'" in definition and "mode='host-passthrough'" in definition
    assert f"model='{security}' relabel='yes'" in definition
    assert "k8slab-baked." in definition and "k8slab-base." in definition, "the backing chain"
    assert "10.17.3.0/24" in box.run("sudo", "nft", "list", "table", "ip", "libvirt_network")
    assert "--dport 30080" in box.run("sudo", "iptables-save")
    assert box.json("plan")["changes"][0]["action"] == "finish"
    wait_for("the console's log", lambda: BAKED_TEXT in console_log(box), 300)


def use_the_console(box: Box) -> None:
    """The guest prints its line again when it is reset."""
    script = f"""
        : > shown; sleep 600 | k8slab console cp-0 > shown &
        until grep -q '{BAKED_TEXT}' shown; do
          k8slab fault reboot cp-0; for _ in $(seq 90); do grep -q '{BAKED_TEXT}' shown || sleep 1; done
        done; kill $(jobs -p) $!"""
    box.run("timeout", "400", "bash", "-c", script)


def use_snapshots(box: Box) -> None:
    box.run("k8slab", "snapshot", "save", "clean")
    box.run("k8slab", "down", "--keep-snapshots")
    assert box.virsh("domstate", NODE) == "shut off"
    box.run("k8slab", "snapshot", "restore", "clean")
    assert box.virsh("domstate", NODE) == "running"


def mapping_of(box: Box, cluster: str) -> str:
    """The line of QEMU's memory map for the snapshot's pages, which it must have opened for reading alone."""
    process = "/proc/" + box.run("sudo", "cat", f"/run/libvirt/qemu/{cluster}-cp-0.pid")
    assert box.run("sudo", "find", f"{process}/fd", "-lname", "*k8slab-layer.*.raw", "-printf", "%M") == "lr-x------"
    return box.run("sudo", "grep", "k8slab-layer.*raw", f"{process}/maps")


def use_a_clone(box: Box) -> None:
    """Its guest has no agent to answer, and the journal is told that Kubernetes is up."""
    journal = ".local/state/k8slab/clusters/lab/journal.json"
    box.run("sh", "-c", f"""echo '{{"version": 1, "cluster": {{"formed": true}}}}' > {journal}""")
    box.run("k8slab", "snapshot", "save", "formed")
    box.run("rm", journal)
    for name in ("one", "two"):
        said = box.attempt("k8slab", "up", "--from", "lab/formed", "--name", name, "--timeout", "0s").stderr
        assert "its agent has not answered" in said and "boots from" not in said, said
    assert sorted(box.virsh("list", "--name", "--state-running").split()) == [NODE, "one-cp-0", "two-cp-0"]
    for name in ("one", "two"):
        # The second outlives the first's end, at which libvirt puts labels back.
        assert box.json("status", name)["nodes"][0]["resumed"] == {"memory": "mapped", "reason": None}
        assert re.fullmatch(r"\S+ rw-p .*", mapping_of(box, name)), "it is private"
        box.run("k8slab", "down", name)


def throttle_and_heal(box: Box) -> None:
    tap = box.virsh("domiflist", NODE).split()[0]
    box.run("k8slab", "fault", "throttle", "cp-0", "--network", "125KiB", "--disk", "1MiB")
    assert "rate 1Mbit" in box.run("sudo", "tc", "class", "show", "dev", tap), "towards the guest"
    assert "rate 1Mbit" in box.run("sudo", "tc", "filter", "show", "dev", tap, "parent", "ffff:"), "from the guest"
    box.run("k8slab", "fault", "heal")
    assert "rate" not in box.run("sudo", "sh", "-c", f"tc class show dev {tap}; tc filter show dev {tap} ingress")


def lose_kvm(box: Box) -> None:
    box.run("k8slab", "fault", "kill", "cp-0")
    box.run("sudo", "modprobe", "--remove", "kvm_amd", "kvm")
    assert "was made with KVM" in box.attempt("k8slab", "up").stderr
    assert "`k8slab doctor` says how" in box.attempt("k8slab", "fault", "heal", "cp-0").stderr
    assert findings(box)["KVM"]["level"] == "warning"


def come_back_from_a_reboot(box: Box) -> None:
    box.reboot()
    wait_for("the node", lambda: box.json("status")["nodes"][0]["state"] == "running", 600)


def leftovers() -> set[str]:
    """The token is libvirt's own, and shows in the pool of logs."""
    return libvirt.everything(URI) - {"network default", "volume system.token"}


def take_down(box: Box) -> None:
    box.run("k8slab", "down")
    assert leftovers() == set()


def drive_it_from_outside(lab: Lab) -> None:
    lab.environment["LIBVIRT_DEFAULT_URI"] = URI
    kill_at(lab.start("up", "--json"), "wait for SSH")
    assert lab.json("status")["nodes"][0]["state"] == "running"
    assert f"nodes/{NODE}/console.log" in lab.json("logs", "--timeout", "2s")["files"]
    lab.run("down")
    assert len(lab.json("images", "prune")["volumes"]) == 2
    assert leftovers() == set()


def open_it_as_the_action_does(box: Box) -> None:
    box.run("sudo", "sh", "-e", text=LIKE_A_RUNNER)
    as_runner = ("sudo", "--set-home", "--user", "runner", "env", "--chdir", "/")
    needs = [("k8slab", "list"), ("test", "-w", "/dev/kvm")]
    assert all(box.attempt(*as_runner, *need).returncode != 0 for need in needs)
    box.run(*as_runner, "bash", "-c", (PROJECT / "integrations/action/open-hypervisor").read_text())
    for need in needs:
        box.run(*as_runner, *need)


def concerns_us(denial: str) -> bool:
    """The policy also denies things to systemd and getty at every boot."""
    source, target = re.findall(r"[st]context=\w+:\w+:(\w+)", denial)
    return not source.startswith(("systemd_", "syslogd_", "getty_")) and target not in HARMLESS.get(source, ())


def denials(box: Box) -> list[str]:
    log = box.run("sudo", "cat", "/var/log/audit/audit.log").splitlines()
    assert any("type=VIRT_CONTROL" in line for line in log), "the audit log works"
    return [line for line in log if 'apparmor="DENIED"' in line or ("avc:  denied" in line and concerns_us(line))]


@pytest.mark.parametrize("security", ["apparmor", "selinux"])
def test_host_in_a_box(lab: Lab, package: Path, mirror: SmallMirror, security: str) -> None:
    lab.environment["K8SLAB_MIRRORS"] = str(mirror.folder / "mirrors.yaml")
    lab.write(CLUSTER)
    (lab.folder / "halting.raw").write_bytes(halting_disk(text=BAKED_TEXT))
    with booted_box(lab.folder, security) as box:
        install(box, lab, package)
        if security == "selinux":
            assert box.run("cat", "/sys/fs/selinux/enforce") == "1"
        print(json.dumps(found := findings(box)))
        assert [check for check in found.values() if check["level"] != "ok"] == []
        steps = {
            "up": lambda: up_to_the_lease(box),
            "the node": lambda: check_the_node(box, security),
            "console": lambda: use_the_console(box),
            "snapshots": lambda: use_snapshots(box),
            "clones": lambda: use_a_clone(box),
            "throttle": lambda: throttle_and_heal(box),
            "lost KVM": lambda: lose_kvm(box),
            "reboot": lambda: come_back_from_a_reboot(box),
            "down": lambda: take_down(box),
            "from outside": lambda: drive_it_from_outside(lab),
        }
        for name, step in steps.items():
            start = time.monotonic()
            step()
            print(f"{name}: {time.monotonic() - start:.0f}s")
        assert denials(box) == []
        if security == "apparmor":
            open_it_as_the_action_does(box)


@pytest.mark.parametrize("security", ["apparmor", "selinux"])
def test_own_kernel_and_a_device_of_the_host(lab: Lab, package: Path, mirror: SmallMirror, security: str) -> None:
    lab.environment["K8SLAB_MIRRORS"] = str(mirror.folder / "mirrors.yaml")
    keys = f"kernel: {{from: linux.tar.gz}}, vm: {{hostDevices: '{SPARE_DEVICE}'}}"
    lab.write(CLUSTER.replace("vm: {boot: [network, hd]}", keys))
    (lab.folder / "halting.raw").write_bytes(halting_disk(text=BAKED_TEXT))
    (lab.folder / "linux.tar.gz").write_bytes(tar_gz(kernel_files("1.0")))
    with booted_box(lab.folder, security, has_iommu=True) as box:
        box.receive(lab.folder / "linux.tar.gz")
        install(box, lab, package)
        box.run("sh", "-c", "sed s/00:09/00:0a/ cluster.yaml > absent.yaml")
        assert "it has no such device" in box.attempt("k8slab", "plan", "absent.yaml").stderr
        denied_before = []
        if security == "selinux":
            assert "sudo modprobe vfio-pci" in box.attempt("k8slab", "up", "--timeout", "0s").stderr
            box.run("sudo", "sh", "-c", "modprobe vfio-pci && setsebool virt_use_vfio=on virt_use_sysfs=on")
            denied_before = denials(box)
            assert all("kmod" in line for line in denied_before), denied_before
        said = box.attempt("k8slab", "up", "--timeout", "0s").stderr
        assert "has not asked for a lease" in said, said
        wait_for("the kernel", lambda: "kernel 1.0" in console_log(box), 300)
        driver = f"/sys/bus/pci/devices/{SPARE_DEVICE}/driver"
        assert box.run("readlink", driver).endswith("/vfio-pci")
        assert "1234:11e8" in box.virsh("qemu-monitor-command", "--hmp", NODE, "info pci")
        assert "a device of the host" in box.attempt("k8slab", "snapshot", "save", "clean").stderr
        for fault in (("io-errors", "cp-0"), ("heal",)):
            box.run("k8slab", "fault", *fault)
        take_down(box)
        assert box.attempt("readlink", driver).stdout == "" and denials(box) == denied_before
