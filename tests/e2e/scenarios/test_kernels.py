"""Two kernels and two kubelets in one cluster, a kernel that does not boot, and the way back."""

import shutil
from pathlib import Path
from typing import Any

import yaml

from harness import libvirt
from harness.examples import bring_up, example
from harness.lab import Lab
from harness.programs import KUBERNETES, OLDER_KUBERNETES, debian_kernel, run


def releases(lab: Lab) -> dict[str, tuple[str, str]]:
    nodes = {name: node["status"]["nodeInfo"] for name, node in lab.nodes().items()}
    return {name: (".".join(it["kernelVersion"].split(".")[:2]), it["kubeletVersion"]) for name, it in nodes.items()}


def expect_the_settings(lab: Lab) -> None:
    said = lab.ssh("old-0", "cat /proc/cmdline /proc/sys/vm/max_map_count /proc/modules")
    assert "psi=1" in said and "\n262144\n" in said and "nvme_tcp " in said
    lab.expect_hello("old-0", "hello.default.svc.cluster.local", "old-0")


def build_without_its_disk_driver(folder: Path) -> Path:
    """A tarball as a kernel's build writes it."""
    run("dpkg-deb", "--extract", debian_kernel("bookworm", "cloud-amd64"), folder / "build")
    (driver,) = (folder / "build").rglob("virtio_blk.ko*")
    driver.unlink()
    run("tar", "-C", folder / "build", "-cf", folder / "linux.tar", "boot", "lib")
    shutil.rmtree(folder / "build")
    return folder / "linux.tar"


def fail_to_boot_and_come_back(lab: Lab, cluster: Any) -> None:
    lab.ssh("old-0", "echo mine > kept")
    error = lab.fails("up", "--var", f"old={build_without_its_disk_driver(lab.folder)}")
    print(error)
    assert "its kernel panicked" in error and "Kernel panic" in error and "change `kernel`" in error
    assert "it needs CONFIG_VIRTIO_PCI and CONFIG_VIRTIO_BLK" in error
    bring_up(lab, cluster)
    assert lab.ssh("old-0", "cat kept") == "mine"
    expect_the_settings(lab)


def change_the_kernel_and_the_kubelet(lab: Lab, cluster: Any) -> None:
    worker = cluster["nodes"][1]
    del worker["kubernetes"]
    cluster["vars"]["old"] = str(debian_kernel("trixie", "amd64"))
    # Only the new kernel has the first.
    worker["kernel"]["modules"] += ["igb", "no_such_driver"]
    lab.write(yaml.safe_dump(cluster))
    assert lab.plan() == ["upgrade old-0", "restart old-0"]
    error = lab.fails("up")
    assert "cannot load the module no_such_driver" in error and "module igb" not in error
    worker["kernel"]["modules"].pop()
    bring_up(lab, cluster)
    assert releases(lab)["old-0"] == ("6.12", f"v{KUBERNETES}") and lab.plan() == []


def test_kernels(lab: Lab) -> None:
    cluster = example("kernel-matrix")
    cluster["vars"]["old"] = str(debian_kernel("bookworm", "cloud-amd64"))
    cluster["nodes"][1]["kubernetes"] = {"version": OLDER_KUBERNETES}
    cluster["nodes"][1]["kernel"]["args"] += ["mitigations=off", "norandmaps"]
    bring_up(lab, cluster)
    print(lab.kubectl("get", "nodes", "-o", "wide"))
    found = releases(lab)
    assert found["old-0"] == ("6.1", f"v{OLDER_KUBERNETES}") and found["lab-cp-0"][0] != "6.1"
    assert lab.ssh("cp-0", "cat /proc/cmdline").endswith(" psi=1")
    assert lab.ssh("old-0", "sudo journalctl --list-boots --quiet | wc -l") == "1"
    expect_the_settings(lab)

    lab.run("snapshot", "save", "clean")
    fail_to_boot_and_come_back(lab, cluster)
    change_the_kernel_and_the_kubelet(lab, cluster)
    lab.run("down", "--keep-snapshots")

    (lab.folder / "cluster.yaml").unlink()
    lab.up("--from", "lab/clean", "--name", "copy")
    lab.environment["K8SLAB_CLUSTER"] = "copy"
    lab.run("kubeconfig", "--output", "kubeconfig")
    lab.run("fault", "reboot", "old-0")
    lab.run("wait")
    assert releases(lab) == found
    expect_the_settings(lab)
    for name in ("copy", "lab"):
        lab.run("down", name)
    assert libvirt.leftovers() == set()
