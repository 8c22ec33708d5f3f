"""Single nodes with NUMA cells, huge pages, a TPM, Secure Boot, disks that come and fail, and SR-IOV."""

import json
from typing import Any

import pytest

from harness import libvirt
from harness.examples import bring_up, example
from harness.lab import Lab
from harness.programs import debian_kernel, wait_for

NODE = "lab-cp-0"
UNSEAL = "sudo systemd-creds decrypt --name=mine sealed -"


@pytest.fixture(autouse=True)
def newer_host() -> None:
    """Debian 12's libvirt has no igb, and its emulator often panics a kernel that patches itself on four CPUs."""
    if libvirt.release() < (9, 3):
        pytest.skip("it needs a newer libvirt and QEMU: set K8SLAB_TEST_HOST=testing")


def start_pod(lab: Lab) -> None:
    limits = {"cpu": "2", "memory": "64Mi", "hugepages-2Mi": "8Mi"}
    mounts = [{"name": "pages", "mountPath": "/pages"}, {"name": "dev", "mountPath": "/host-dev"}]
    container = {"name": "a", "image": "busybox:1.37", "command": ["sleep", "1d"], "volumeMounts": mounts}
    container |= {"resources": {"limits": limits}, "securityContext": {"privileged": True}}
    volumes = [{"name": "pages", "emptyDir": {"medium": "HugePages"}}, {"name": "dev", "hostPath": {"path": "/dev"}}]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pinned"}}
    pod["spec"] = {"containers": [container], "volumes": volumes, "terminationGracePeriodSeconds": 0}
    lab.kubectl("apply", "-f", lab.write(json.dumps(pod), "pod.json"))
    lab.kubectl("wait", "pod/pinned", "--for", "condition=Ready", "--timeout", "5m")


def in_the_pod(lab: Lab, script: str) -> str:
    return lab.kubectl("exec", "pinned", "--", "sh", "-c", f"({script}) 2>&1 || true")


def first_bytes(lab: Lab) -> str:
    return in_the_pod(lab, "dd if=/host-dev/disk/by-id/virtio-data0 bs=4096 count=1 iflag=direct | tr -d '\\0'")


def fail_and_heal_the_disk(lab: Lab) -> None:
    in_the_pod(lab, "echo precious | dd of=/host-dev/disk/by-id/virtio-data0 conv=fsync")
    assert lab.ssh("cp-0", "sudo blockdev --getss /dev/disk/by-id/virtio-data0") == "4096"
    for fault, symptom in (("io-errors", "Input/output error"), ("eject", "No such file")):
        lab.run("fault", fault, "cp-0", "--disk", "data")
        wait_for(symptom, lambda: symptom in first_bytes(lab))
        lab.run("fault", "heal")
        wait_for("the disk's data", lambda: "precious" in first_bytes(lab))


def plug_in_more(lab: Lab, cluster: Any) -> None:
    boot = lab.ssh("cp-0", "cat /proc/sys/kernel/random/boot_id")
    group = cluster["nodes"][0]
    group["disk"] = "22GiB"
    group["disks"] = [{**group["disks"][0], "size": "2GiB"}, {"size": "1GiB", "mount": "/more", "bus": "scsi"}]
    cluster["networks"] = [{"name": "main"}, {"name": "data", "mode": "isolated", "cidr": "10.17.9.0/24"}]
    bring_up(lab, cluster)
    assert lab.ssh("cp-0", "cat /proc/sys/kernel/random/boot_id") == boot and lab.plan() == []
    assert in_the_pod(lab, "blockdev --getsize64 /host-dev/disk/by-id/virtio-data0") == str(2 << 30)
    assert int(lab.ssh("cp-0", "df --output=size / | tail -n 1")) > 21 << 20
    expect_what_was_plugged_in(lab)


def expect_what_was_plugged_in(lab: Lab) -> None:
    assert lab.ssh("cp-0", "findmnt -no FSTYPE /more") == "ext4" and "10.17.9.10/24" in lab.ssh("cp-0", "ip address")


def test_hardware(lab: Lab) -> None:
    cluster = example("device-plugin")
    bring_up(lab, cluster)
    assert lab.ssh("cp-0", "od -An -j4 -tu1 /sys/firmware/efi/efivars/SecureBoot-*") == "1"
    assert lab.nodes()[NODE]["status"]["allocatable"]["hugepages-2Mi"] == "128Mi"
    start_pod(lab)
    second_cell = lab.ssh("cp-0", "cat /sys/devices/system/node/node1/cpulist")
    assert in_the_pod(lab, "cat /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/cpuset.cpus") == second_cell == "2-3"
    assert in_the_pod(lab, "fallocate -l 8388608 /pages/a && echo got") == "got"
    lab.ssh("cp-0", "echo secret | sudo systemd-creds encrypt --with-key=tpm2 --tpm2-pcrs= --name=mine - sealed")
    fail_and_heal_the_disk(lab)
    plug_in_more(lab, cluster)

    lab.run("snapshot", "save", "sealed")
    lab.ssh("cp-0", "sudo tpm2_clear")
    assert lab.ssh("cp-0", UNSEAL + " 2> /dev/null || echo lost") == "lost"
    lab.run("snapshot", "restore", "sealed")
    assert lab.ssh("cp-0", UNSEAL) == "secret"
    lab.run("down", "--keep-snapshots")

    lab.up("--from", "lab/sealed", "--name", "copy")
    lab.environment["K8SLAB_CLUSTER"] = "copy"
    for command in ("stop", "start"):
        lab.run(command)
    assert lab.ssh("cp-0", UNSEAL) == "secret"
    assert lab.ssh("cp-0", "od -An -j4 -tu1 /sys/firmware/efi/efivars/SecureBoot-*") == "1"
    assert lab.ssh("cp-0", "cat /proc/sys/vm/nr_hugepages") == "64"
    expect_what_was_plugged_in(lab)
    for name in ("copy", "lab"):
        lab.run("down", name)
    assert libvirt.leftovers() == set()


def test_virtual_functions(lab: Lab) -> None:
    cluster = example("minimal")
    cluster["networks"] = [{"name": "main"}, {"name": "data", "mode": "isolated", "cidr": "10.17.9.0/24"}]
    arguments = ["intel_iommu=on", "mitigations=off", "norandmaps"]
    group = {"role": "control-plane", "vm": {"numa": 2, "iommu": True}}
    group["interfaces"] = ["main", {"network": "data", "model": "igb", "numa": 1}]
    group["kernel"] = {"from": str(debian_kernel("trixie", "amd64")), "args": arguments, "modules": ["vfio-pci"]}
    bring_up(lab, cluster | {"nodes": [group]})
    script = """set -e; cd /sys/bus/pci/drivers/igb/0000:*; cat numa_node
        echo 2 > sriov_numvfs; udevadm settle
        first=$(basename $(readlink virtfn0))
        echo vfio-pci > virtfn0/driver_override; echo $first > virtfn0/driver/unbind
        echo $first > /sys/bus/pci/drivers_probe
        test -c /dev/vfio/$(basename $(readlink virtfn0/iommu_group)); basename $(readlink virtfn0/driver)
        second=$(ls virtfn1/net); ip netns add pod; ip link set $second netns pod
        ip -n pod address add 10.17.9.99/24 dev $second; ip -n pod link set $second up
        ip netns exec pod curl -sS --retry 9 --retry-all-errors -m 5 -o /dev/null -w '%{http_code}' 10.17.9.1:8080
        """
    assert lab.run("ssh", "cp-0", "--", "sudo sh", input=script).split() == ["1", "vfio-pci", "200"]
    assert "an igb card" in lab.fails("snapshot", "save", "clean")
