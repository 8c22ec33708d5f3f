"""What one run's scenarios pass on to each other, so that only those of the cold path wait for it."""

import os
from pathlib import Path

from harness.lab import IMAGE, Lab
from harness.programs import EXAMPLES, KUBERNETES

COMMON_CLUSTER = f"""
    name: lab
    image: {IMAGE}
    kubernetes: {{version: {KUBERNETES}}}
    networks: [{{name: main, cidr: 10.17.3.0/24, allow: [{{proto: tcp, ports: 30080}}]}}]
    nodes: [{{role: control-plane, cpus: 2}}, {{role: worker, cpus: 1}}]
    addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}]
    """


def shared(name: str) -> Path:
    (folder := Path(os.environ["TEST_SHARED"], name)).mkdir(exist_ok=True)
    return folder


def pool() -> Path:
    """By the path that is on the shared folder's mount, as a hard link needs."""
    return Path(os.environ["TEST_HOST"], "libvirt/var/lib/libvirt/images")


def link_node_images(source: Path, target: Path) -> None:
    for image in (*source.glob("k8slab-base.*"), *source.glob("k8slab-baked.*")):
        if not (target / image.name).exists():
            (target / image.name).hardlink_to(image)


def take_node_images() -> None:
    link_node_images(shared("images"), pool())


def leave_node_images() -> None:
    link_node_images(pool(), shared("images"))


def bring_up_from_the_cache(lab: Lab) -> None:
    """The entry stays only as a file, so that the scenario finds nothing but its own cluster on the hypervisor."""
    lab.write(COMMON_CLUSTER)
    lab.up("--cache", "--cache-dir", shared("clusters"))
    lab.run("images", "prune")
    take_node_images()
    leave_node_images()
    lab.run("kubeconfig", "--output", "kubeconfig")
