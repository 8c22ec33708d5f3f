"""Clusters that were made with other defaults, or while their host had KVM."""

from typing import Optional
from xml.etree import ElementTree

from harness import libvirt
from harness.lab import Lab
from harness.libvirt import virsh
from harness.programs import run

NETWORK = "networks: [{cidr: 10.17.3.0/24}]"


def set_fact(domain: str, name: str, value: Optional[str]) -> None:
    mark = ElementTree.fromstring(virsh("metadata", domain, "urn:k8slab"))
    (fact,) = mark.findall(f"fact[@name='{name}']")
    if value is None:
        mark.remove(fact)
    else:
        fact.set("value", value)
    text = ElementTree.tostring(mark, encoding="unicode")
    virsh("metadata", domain, "urn:k8slab", "--key", "k8slab", "--live", "--config", "--set", text)


def seed_of(domain: str) -> str:
    return run("bsdtar", "-xOf", libvirt.POOL / f"{domain}.seed.iso", "user-data")


def write_with_a_vip(lab: Lab, holder: str) -> None:
    lab.write_small(NETWORK, "count: 1")
    lab.edit("kubernetes: {", f"kubernetes: {{vip: 10.17.3.2, {holder}")


def test_new_control_plane_gets_the_etcd_and_the_vip_holder_of_its_cluster(lab: Lab) -> None:
    write_with_a_vip(lab, "vipHolder: keepalived, ")
    lab.up_to_boot()
    assert "3.6.11-0" in seed_of("lab-cp-0")
    set_fact("lab-cp-0", "etcd", None)

    write_with_a_vip(lab, "")
    assert lab.plan() == ["finish the last `up`"]
    lab.edit("count: 1", "count: 3")
    lab.up_to_boot()
    seed = seed_of("lab-cp-2")
    assert "3.6.5-0" in seed and "keepalived:" in seed and "kube-vip:" not in seed


def test_lock_file_keeps_its_vip_holder_and_otherwise_it_is_kube_vip(lab: Lab) -> None:
    write_with_a_vip(lab, "vipHolder: keepalived, ")
    lab.up_to_boot("--lock")
    lab.run("down")
    write_with_a_vip(lab, "")
    lab.up_to_boot()
    assert "keepalived:" in seed_of("lab-cp-0")

    lab.run("down")
    (lab.folder / "k8slab.lock").unlink()
    lab.up_to_boot()
    assert "kube-vip:" in seed_of("lab-cp-0")


def test_nodes_made_with_kvm_are_emulated_only_when_the_file_says_so(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    set_fact("lab-cp-0", "libvirt.accel", "kvm")
    before = libvirt.definitions()
    error = lab.fails("up")
    assert "lab-cp-0 was made with KVM" in error and "accel: tcg" in error
    assert libvirt.definitions() == before
    lab.write_small("libvirt: {accel: tcg}")
    assert lab.plan() == ["restart lab-cp-0"]
