"""Talos 1.13 gets its images from the host. The guests only halt, and a stand-in answers in their place."""

import json
import time
from pathlib import Path

import pytest

from harness import libvirt
from harness.guests import accepts
from harness.lab import Lab
from harness.programs import KUBERNETES, run, serving, talosctl, wait_for
from harness.small_mirror import COMPONENTS, SmallMirror, push_image
from harness.talos_api import PODS, TalosCluster
from harness.talos_stand_in import talos_stand_in

CLUSTER = f"""
    name: lab
    distro: talos
    talos: {{version: v1.13.9, patches: []}}
    kubernetes: {{version: {KUBERNETES}}}
    networks: [{{name: main, mode: isolated}}]
    nodes: [{{role: control-plane, cpus: 1, memory: 1GiB}}, {{role: worker, cpus: 1, memory: 512}}]
    """


@pytest.fixture(autouse=True)
def release(lab: Lab, mirror: SmallMirror) -> None:
    mirror.publish_talos("1.13.9")
    mirror.publish_talos_images()
    lab.write(CLUSTER)


def tags_in(payload: Path) -> set[str]:
    paths = [it.removeprefix("imagecache/manifests/") for it in run("bsdtar", "-tf", payload).split()]
    return {it.replace("/reference/", ":") for it in paths if "/reference/" in it}


def test_a_bundle_gives_an_image_cache_that_talos_own_server_reads(lab: Lab, mirror: SmallMirror) -> None:
    saved = lab.attempt("bundle", "save", "--output", "lab.bundle")
    assert saved.returncode == 0 and "pull their own" not in saved.stderr
    lab.environment["K8SLAB_HOME"] = str(lab.folder / "elsewhere")
    lab.run("bundle", "load", "lab.bundle")
    requests = mirror.request_count()
    assert "pull their own" not in lab.up_to_boot()
    assert mirror.request_count() == requests

    payload = libvirt.POOL / "lab.payload.iso"
    assert run("blkid", "--probe", "--output", "value", "--match-tag", "LABEL", payload).startswith("TALOS_")
    assert tags_in(payload) == {
        *(f"registry.k8s.io/{name}:v{KUBERNETES}" for name in COMPONENTS),
        f"ghcr.io/siderolabs/kubelet:v{KUBERNETES}",
        "ghcr.io/siderolabs/flannel:0.28.8",
        "registry.k8s.io/coredns/coredns:v1.14.6",
        "registry.k8s.io/etcd:v3.6.12",
        "registry.k8s.io/pause:3.10.1",
    }
    run("bsdtar", "-xf", payload, "-C", lab.folder)
    server = ["image", "cache-serve", "--image-cache-path", lab.folder / "imagecache", "--address", "127.0.0.1:3172"]
    with serving([talosctl(), *server], lab.folder / "server.log", cwd=lab.folder):
        wait_for("the server", lambda: accepts("127.0.0.1", 3172))
        image = "docker://127.0.0.1:3172/coredns/coredns:v1.14.6"
        run("skopeo", "--insecure-policy", "copy", "--src-tls-verify=false", image, f"dir:{lab.folder}/pulled")
    (layer,) = json.loads((lab.folder / "pulled/manifest.json").read_text())["layers"]
    assert run("bsdtar", "-xOf", lab.folder / "pulled" / layer["digest"].split(":")[1]) == "coredns/coredns for amd64"


def test_the_image_cache_follows_the_patches(lab: Lab) -> None:
    push_image("mine/etcd", "1.0")
    patch = "{etcd: {image: ghcr.io/mine/etcd:1.0}, proxy: {disabled: true}, network: {cni: {name: none}}}"
    lab.edit("patches: []", f"patches: [{{cluster: {patch}}}]")
    lab.edit("kubernetes: {", "kubernetes: {cni: none, ")
    tags = tags_in(Path(lab.json("images", "pull")["payload"]))
    assert [it for it in tags if "etcd" in it or "proxy" in it or "flannel" in it] == ["ghcr.io/mine/etcd:1.0"]


def test_running_nodes_take_images_and_the_time(lab: Lab) -> None:
    push_image("mine/app", "1.0")
    lab.write("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "app.yaml")
    lab.write(CLUSTER + "addons: [{manifest: app.yaml, images: [busybox:1.37]}]")
    with talos_stand_in(TalosCluster(release="v1.13.9")) as guests:
        lab.run("up")
        nodes = sorted(guests.apis)
        assert lab.json("load", "ghcr.io/mine/app:1.0")["loaded"] == nodes
        both = lab.json("load", "ghcr.io/mine/app:1.0", "busybox:1.37", "lab")
        assert (both["skipped"], len(both["images"])) == (nodes, 2)

        started = time.time()
        lab.run("snapshot", "save", "clean")
        saved = time.time()
        lab.run("snapshot", "restore", "clean", "--yes")
        for api in guests.apis.values():
            assert {"docker.io/library/busybox:1.37", "ghcr.io/mine/app:1.0"} <= set(api.images[PODS])
            after_addon, after_load, before_save, after_save, after_restore = api.commands
            assert after_addon == after_load == before_save == ["sync"]
            assert started - 0.01 <= int(after_save[-1]) / 100 + 100.25 <= saved
            assert saved - 0.01 <= int(after_restore[-1]) / 100 + 100.25 <= time.time()
    lab.run("down", "--yes")
    assert libvirt.everything() == set()
