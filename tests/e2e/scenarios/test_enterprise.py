"""A node of the RHEL family, and its clone. The mirror's is Debian's, made to differ in the same ways."""

import os

import pytest
import yaml

from harness import libvirt
from harness.examples import bring_up
from harness.guests import expect_right_clock
from harness.lab import IMAGE, Lab
from harness.private_registry import private_registry
from harness.programs import EXAMPLES, KUBERNETES

GATEWAY = "10.17.3.1"
CLUSTER = f"""
    name: lab
    image: {os.environ.get("K8SLAB_ENTERPRISE_IMAGE") or "rocky-9"}
    disposable: true
    kubernetes: {{version: {KUBERNETES}}}
    networks:
      - {{name: main, cidr: 10.17.3.0/24}}
      - {{name: data, cidr: 10.17.4.0/24}}
      - {{name: more, cidr: 10.17.5.0/24}}
    nodes: [{{role: control-plane, interfaces: [main, data]}}]
    addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}]
    """


def expect_it_to_work(lab: Lab) -> None:
    lab.expect_hello("lab-cp-0", "hello.default.svc.cluster.local", "lab-cp-0")
    assert lab.ssh("cp-0", "cat /sys/fs/selinux/enforce") == "1"
    assert lab.ssh("cp-0", "systemctl is-active NetworkManager k8slab-agent").split() == ["active"] * 2
    assert [line.split()[2] for line in lab.ssh("cp-0", "ip route show default").splitlines()] == [GATEWAY]
    assert " 10.17.4." in lab.ssh("cp-0", "ip -4 -brief address")


@pytest.mark.cold
def test_node_and_clone(lab: Lab) -> None:
    cluster = yaml.safe_load(CLUSTER)
    bring_up(lab, cluster)
    assert len(list(libvirt.POOL.glob("k8slab-baked.*.qcow2"))) == 1
    assert lab.ssh("cp-0", "command -v apt-get netplan; ls -d /etc/apt /etc/netplan 2> /dev/null; true") == ""
    assert "v1." in lab.ssh("cp-0", "sudo kubeadm version")
    expect_it_to_work(lab)

    cluster["nodes"][0] |= {"interfaces": ["main", "data", "more"], "disk": "21GiB"}
    with private_registry(lab.folder / "company", GATEWAY) as name:
        bring_up(lab, cluster | {"caCertificates": "company/ca.crt"})
        assert "UNAUTHORIZED" in lab.ssh("cp-0", f"curl --silent --show-error https://{name}/v2/")
    assert " 10.17.5." in lab.ssh("cp-0", "ip -4 -brief address")
    assert int(lab.ssh("cp-0", "df --output=size --block-size=1M /").split()[1]) > 20 * 1024
    expect_it_to_work(lab)

    lab.run("snapshot", "save", "clean")
    lab.run("down", "--keep-snapshots")
    (lab.folder / "cluster.yaml").unlink()
    lab.up("--from", "lab/clean", "--name", "copy")
    lab.environment["K8SLAB_CLUSTER"] = "copy"
    lab.run("kubeconfig", "--output", "kubeconfig")
    expect_right_clock(lab, "cp-0", margin_seconds=2)
    assert "dynamic" not in lab.ssh("cp-0", "ip -4 address"), "no lease is left to run out"
    expect_it_to_work(lab)
    lab.run("fault", "reboot", "cp-0")
    lab.run("wait")
    expect_it_to_work(lab)
    for name in ("copy", "lab"):
        lab.run("down", name)
    assert libvirt.leftovers() == set()


@pytest.mark.skipif(bool(os.environ.get("K8SLAB_ENTERPRISE_IMAGE")), reason="it does not depend on that image")
def test_what_an_image_lacks_is_named(lab: Lab) -> None:
    remove = "rmmod br_netfilter; rm /usr/bin/nsenter $(modinfo --filename br_netfilter)"
    lab.write_small(f"image: {IMAGE}\ncloudInit: {{bootcmd: ['{remove}']}}")
    error = lab.fails("up")
    assert "lab-cp-0 lacks the program nsenter, the kernel module br_netfilter" in error, error
    assert "up --rebuild lab-cp-0" in error
