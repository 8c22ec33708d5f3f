import json
import random
import subprocess
from urllib.parse import urljoin

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import KUBERNETES, run
from harness.small_mirror import CATALOGUE, SmallMirror, halting_disk, sha256, tar_gz


def test_payload_holds_every_program_and_image_for_this_architecture(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    (payload := lab.folder / "payload").mkdir()
    run("bsdtar", "-xf", libvirt.POOL / "lab.payload.iso", "-C", payload)
    assert {str(path.relative_to(payload)) for path in payload.rglob("*") if path.is_file()} == {
        "bin/kubeadm",
        "bin/kubelet",
        "bin/kubectl",
        "runtime/runc",
        "runtime/ctr",
        "runtime/crictl",
        "cni/bridge",
        *(f"images/all/{name}.tar" for name in ("pause", "kube-proxy", "coredns")),
        *(
            f"images/control-plane/{name}.tar"
            for name in ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
        ),
    }
    archive = payload / "images/all/kube-proxy.tar"
    image = json.loads(run("skopeo", "inspect", f"oci-archive:{archive}"))
    config = json.loads(run("skopeo", "inspect", "--config", f"oci-archive:{archive}"))
    assert image["Architecture"] == "amd64"
    assert image["Layers"] == config["rootfs"]["diff_ids"], "layers are stored uncompressed"


def test_warm_cache_needs_no_request_and_base_is_uploaded_once(lab: Lab, mirror: SmallMirror) -> None:
    lab.write_small()
    assert "k8slab-base" in lab.up_to_boot()
    lab.run("down")
    before = mirror.request_count()
    assert "k8slab-base" not in lab.up_to_boot()
    assert mirror.request_count() == before


def test_unfinished_upload_is_done_again(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    lab.run("down")
    (base,) = libvirt.POOL.iterdir()
    base.write_bytes(b"half")
    base.with_name(base.name + ".unfinished").touch()
    lab.up_to_boot()
    assert base.read_bytes() == halting_disk()
    assert not list(libvirt.POOL.glob("*.unfinished"))


@pytest.mark.parametrize("packing", ["gzip", "xz", "zstd", "tar", "qcow2"])
def test_image_format_is_told_by_content(lab: Lab, mirror: SmallMirror, packing: str) -> None:
    disk = halting_disk(64 << 20)
    (raw := lab.folder / "raw").write_bytes(disk)
    if packing == "qcow2":
        run("qemu-img", "convert", "-O", "qcow2", raw, lab.folder / "converted")
        packed = (lab.folder / "converted").read_bytes()
    else:
        packed = (
            tar_gz({"README": b"hello", "disk": disk})
            if packing == "tar"
            else subprocess.check_output([packing, "-1c", raw])
        )
    mirror.publish(f"https://github.com/{packing}.img", packed)
    lab.write_small(f"image: {{url: https://github.com/{packing}.img, sha256: {sha256(packed)}}}")
    lab.up_to_boot()

    overlay = json.loads(run("qemu-img", "info", "--force-share", "--output=json", libvirt.POOL / "lab-cp-0.qcow2"))
    assert overlay["backing-filename-format"] == ("qcow2" if packing == "qcow2" else "raw")
    assert overlay["virtual-size"] == 20 << 30
    run("qemu-img", "compare", "--force-share", overlay["backing-filename"], raw)
    assert next(libvirt.POOL.glob("k8slab-base.*")).stat().st_blocks * 512 < 1 << 20, "the base stays sparse"


NOT_DISKS = {
    "bsdtar -cf image --format zip disk": "a zip or 7z archive",
    "mkdir -p root/boot && cp disk root/boot && tar -C root -czf image .": "an archive of a root file system",
    "sha256sum disk > image": "text, such as a list of checksums",
    "bsdtar -cf image --format iso9660 disk": "an ISO",
    "bsdtar -cf image --format iso9660 disk && dd if=disk of=image count=1 conv=notrunc": "an ISO",
    "truncate -s 8M image && mkfs.ext4 -q image": "a file system with no partition table",
    "qemu-img convert -O qcow2 disk image && truncate -s 1M image": "cut short",
    "qemu-img convert -c -O qcow2 disk image && truncate -s 600K image": "cut short",
}


@pytest.mark.parametrize("recipe", NOT_DISKS)
def test_what_is_no_disk_is_named_at_once(lab: Lab, recipe: str) -> None:
    (lab.folder / "disk").write_bytes(halting_disk(512) + random.Random(1).randbytes(1 << 20).hex().encode())
    run("sh", "-c", recipe, cwd=lab.folder)
    lab.write_small("image: ./image")
    assert NOT_DISKS[recipe] in lab.fails("up") and libvirt.everything() == set()


def test_wrong_bytes_change_nothing(lab: Lab, mirror: SmallMirror) -> None:
    mirror.publish("https://github.com/wrong.img", b"something else")
    lab.write_small(f"image: {{url: https://github.com/wrong.img, sha256: {'a' * 64}}}")
    assert f"has the checksum {sha256(b'something else')}, not {'a' * 64}" in lab.fails("up")
    assert libvirt.everything() == set()
    assert not list((lab.folder / "k8slab").rglob(sha256(b"something else")))
    assert not (lab.folder / "k8slab/state/clusters/lab").exists()


def test_proxy_variables_are_honoured(lab: Lab, mirror: SmallMirror) -> None:
    lab.write_small("image: http://images.invalid/disk.img")
    lab.environment |= {"http_proxy": "http://127.0.0.1:8080", "no_proxy": "127.0.0.1"}
    assert "HTTP 404" in lab.fails("up")
    assert "http://images.invalid/disk.img" in mirror.requests


@pytest.mark.parametrize("exception", ["*.corp.localhost", "hub.corp.localhost:8080", ""])
def test_exceptions_and_loopback_are_reached_without_the_proxy(lab: Lab, exception: str) -> None:
    lab.write_small(f"image: http://{'hub.corp.localhost' if exception else '127.0.0.1'}:8080/disk.img")
    lab.environment |= {"HTTP_PROXY": "http://127.0.0.1:1", "NO_PROXY": exception, "no_proxy": ""}
    assert "HTTP 404" in lab.fails("up")


def test_lock_file_pins_versions_and_digests(lab: Lab, mirror: SmallMirror) -> None:
    image = mirror.publish("https://github.com/latest.img", halting_disk())
    lab.write_small("image: https://github.com/latest.img")
    lab.up_to_boot("--lock")
    lab.run("down")
    entry = json.loads((lab.folder / "k8slab.lock").read_text())["files"]["cluster.yaml"]
    assert entry["digests"]["https://github.com/latest.img"] == sha256(halting_disk())
    assert len(entry["digests"]) == 1 + 7 + 7

    lab.edit(KUBERNETES, "'1.34'")
    assert lab.json("validate")["kubernetes"]["version"] == KUBERNETES
    image.write_bytes(halting_disk(2 << 20))
    run("rm", "-r", lab.folder / "k8slab/cache")
    assert f"not {sha256(halting_disk())}" in lab.fails("up")
    lab.edit("'1.34'", "'1.35'")
    assert f"k8slab.lock pins {KUBERNETES}" in lab.fails("validate", code=2)


def test_one_lock_file_serves_a_matrix_and_locked_refuses_the_rest(lab: Lab, mirror: SmallMirror) -> None:
    for name in "abc":
        mirror.publish(f"https://github.com/{name}.img", halting_disk(text=name))
    mirror.publish_talos("1.12.6")
    mirror.publish_talos("1.11.6")
    lab.write_small('vars: {image: a}\nimage: "https://github.com/${image}.img"')
    lab.write('name: lab\nvars: {v: "1.12"}\ndistro: talos\ntalos: {version: "${v}"}', "talos.yaml")
    assert "does not pin https://" in lab.fails("images", "pull", "--locked")
    lab.environment["LIBVIRT_DEFAULT_URI"] = "qemu+unix:///system?socket=/nonexistent"
    for words in (["--var", "image=b"], [], ["--var", "image=b"], ["talos.yaml", "--var", "v=1.11.6"]):
        lab.run("lock", *words)
    lab.run("lock", "talos.yaml", "--var", "v=1.12.6")
    assert len(json.loads((lab.folder / "k8slab.lock").read_text())["files"]["cluster.yaml"]["variants"]) == 1
    for minor in ("1.11", "1.12"):
        assert lab.json("validate", "talos.yaml", "--var", f"v={minor}")["image"] == f"talos-v{minor}.6"
    for name in "ab":
        assert "does not pin" not in lab.attempt("images", "pull", "--var", f"image={name}").stderr
        lab.run("images", "pull", "--locked", "--var", f"image={name}")
    assert "does not pin https://github.com/c.img" in lab.fails("images", "pull", "--locked", "--var", "image=c")
    assert not [path for path in mirror.requests if "c.img" in path]
    named = lab.attempt("images", "pull", "--var", "image=c")
    assert (named.returncode, named.stderr.count("does not pin")) == (0, 1)


def test_lock_file_outlives_a_newer_build_and_lock_moves_to_it(lab: Lab, mirror: SmallMirror) -> None:
    entry = {key: text.replace("{arch}", "amd64") for key, text in CATALOGUE["images"]["ubuntu-22.04"].items()}

    def publish(build: str) -> str:
        for url in (entry["url"], entry["dated"].format(build=build)):
            mirror.publish(url, halting_disk(text=build), entry["checksums"])
        mirror.publish(urljoin(entry["url"], entry["buildInfo"]), f"build_name=server\nserial={build}\n".encode())
        return sha256(halting_disk(text=build))

    def pulled() -> str:
        return {it["name"]: it["sha256"] for it in lab.json("images", "pull")["downloads"]}[entry["url"]]

    lab.write_small("image: ubuntu-22.04")
    publish("20260601")
    pulled()
    locked = publish("20260705.1")
    lab.up_to_boot("--lock")
    assert pulled() == locked
    publish("20260801")
    run("rm", "-r", lab.folder / "k8slab/cache")
    assert pulled() == locked
