"""A group's own kernel, image and kubelet. The kernels only print their release, and halt."""

import json
import re

import pytest

from harness import libvirt
from harness.kernels import kernel_files, write_deb
from harness.lab import Lab
from harness.programs import KUBERNETES, run, wait_for
from harness.small_mirror import CATALOGUE, SmallMirror, halting_disk, push, sha256, tar_gz
from harness.snapshots import note_as_finished


def expect_boot(release: str, domain: str = "lab-cp-0") -> None:
    console = libvirt.POOL / f"{domain}.console.log"
    wait_for(release, lambda: console.read_text().endswith(f"kernel {release}\n"))


def write_cluster(lab: Lab, kernel: str, release: str = "") -> None:
    if release:
        (lab.folder / "linux.tar.gz").write_bytes(tar_gz(kernel_files(release)))
    lab.write_small(node=f"kernel: {{from: {kernel}, args: ['a=<b>']}}")


def test_a_rebuilt_kernel_takes_the_place_of_one_that_never_came_up(lab: Lab) -> None:
    write_cluster(lab, "linux.tar.gz", "1.0")
    assert "change `kernel` in the file" in lab.up_to_boot()
    expect_boot("1.0")
    definition = libvirt.virsh("dumpxml", "lab-cp-0")
    assert "<cmdline>console=ttyS0 a=&lt;b&gt;</cmdline>" in definition
    initramfs = re.search("<initrd>(.*)</initrd>", definition)[1]
    wanted = "early/virtio_blk", "early/virtio_blk.ko", "modules/config"
    assert run("bsdtar", "-xOf", initramfs, *wanted) == "disks/early/virtio.ko\n/early/virtio_blk.ko\nCONFIG_A=y\n"

    disk = (libvirt.POOL / "lab-cp-0.qcow2").stat().st_ino
    write_cluster(lab, "linux.tar.gz", "2.0")
    assert lab.plan() == ["change lab-cp-0", "start lab-cp-0"]
    lab.up_to_boot()
    expect_boot("2.0")
    assert (libvirt.POOL / "lab-cp-0.qcow2").stat().st_ino == disk

    libvirt.virsh("vol-delete", "lab-cp-0.kernel.qcow2", "default")
    assert "its kernel's volumes are missing" in lab.run("plan")
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_packages_and_images_are_locked_and_bundled(lab: Lab, mirror: SmallMirror) -> None:
    files = kernel_files("3.0", "./usr/")
    write_deb(lab.folder / "image.deb", {name: files.pop(name) for name in list(files) if "vmlinuz" in name})
    mirror.publish("https://github.com/image.deb", (lab.folder / "image.deb").read_bytes())
    layer = tar_gz({name.replace("./usr", "data/kernels/main"): content for name, content in files.items()})
    manifest = {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json"}
    manifest["config"] = push("kernels", "config.v1+json", b'{"os": "linux", "architecture": "amd64"}')
    manifest["layers"] = [push("kernels", "layer.v1.tar+gzip", layer)]
    push("kernels", "manifest.v1+json", json.dumps(manifest).encode(), "main")
    write_cluster(lab, "[https://github.com/image.deb, 'oci://ghcr.io/kernels:main']")
    lab.run("lock")
    pins = (lab.folder / "k8slab.lock").read_text()
    assert sha256((lab.folder / "image.deb").read_bytes()) in pins and "ghcr.io/kernels:main" in pins
    lab.run("bundle", "save")
    lab.run("images", "prune", "--all")
    lab.run("bundle", "load", "lab.bundle")
    requests = mirror.request_count()
    lab.up_to_boot("--locked")
    expect_boot("3.0")
    assert mirror.request_count() == requests


def test_the_kernel_goes_with_an_export(lab: Lab) -> None:
    write_cluster(lab, "linux.tar.gz", "4.0")
    lab.up_to_boot()
    note_as_finished(lab)
    lab.run("snapshot", "save", "clean")
    lab.run("snapshot", "export", "clean")
    lab.run("down")
    assert libvirt.leftovers() == set()
    lab.run("snapshot", "import", "clean.k8slab")
    assert "boots from" not in lab.fails("up", "--from", "lab/clean", "--name", "copy", "--timeout", "0s")
    lab.run("down", "lab")
    libvirt.virsh("destroy", "copy-cp-0")
    libvirt.virsh("start", "copy-cp-0")
    expect_boot("4.0", "copy-cp-0")
    lab.run("down", "copy")
    assert libvirt.leftovers() == set()


@pytest.mark.parametrize(
    "files, words",
    [
        ({"README": b""}, "has no boot/vmlinuz-RELEASE"),
        ({"boot/vmlinuz-1": b"", "boot/vmlinuz-2": b""}, "has several kernels: 1, 2"),
        ({"boot/vmlinuz-1": b"", "lib/modules/1/../../../../../evil": b""}, "lacks the modules of 1"),
        (kernel_files("1") | {"boot/vmlinuz-1": bytes(999)}, "is not a kernel for x86-64"),
    ],
)
def test_what_is_no_kernel_is_refused_before_any_change(lab: Lab, files: dict[str, bytes], words: str) -> None:
    (lab.folder / "linux.tar.gz").write_bytes(tar_gz(files))
    write_cluster(lab, "linux.tar.gz")
    error = lab.fails("up")
    assert words in error and "Nothing was changed" in error and not list(lab.folder.rglob("evil"))


def test_a_group_has_its_own_image_and_kubelet(lab: Lab, mirror: SmallMirror) -> None:
    kubelet = CATALOGUE["programs"]["kubelet"]
    mirror.publish(kubelet["url"].format(version="1.32.1", arch="amd64"), b"older", kubelet["checksums"])
    (lab.folder / "own.img").write_bytes(halting_disk(text="kernel of its own image"))
    worker = "{role: worker, cpus: 1, memory: 512, image: own.img, kubernetes: {version: 1.32.1}}"
    lab.write(f"name: lab\nkubernetes: {{version: {KUBERNETES}}}\nnodes: [{{role: control-plane}}, {worker}]")
    lab.up_to_boot()
    expect_boot("of its own image", "lab-worker-0")
    assert "own image" not in (libvirt.POOL / "lab-cp-0.console.log").read_text()
    payload = libvirt.POOL / "lab.payload.iso"
    assert run("bsdtar", "-xOf", payload, "bin/kubelet-1.32.1") == "older"
    assert run("bsdtar", "-xOf", payload, "runtime/crictl") == "crictl"
