"""Hosts with a firewall of their own, and a libvirt that lacks a driver."""

import json
import signal
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness import libvirt
from harness.lab import Lab
from harness.programs import run
from harness.talos_stand_in import take_lease

MAC = "52:54:00:12:34:56"
INTERFACE = f"interfaces: [{{mac: '{MAC}'}}]"


def finding(lab: Lab, name: str) -> Any:
    (found,) = (it for it in json.loads(lab.attempt("doctor", "--json").stdout)["checks"] if it["check"] == name)
    return found


def lease_of_the_node() -> str:
    return take_lease(libvirt.virsh("net-info", "lab-main").split()[-1], MAC)


def mend_the_firewall(lab: Lab) -> None:
    run("sh", "-c", finding(lab, "firewall")["fix"].replace("sudo ", ""))
    assert finding(lab, "firewall")["level"] == "ok"


@pytest.fixture
def dropping_firewall() -> Iterator[None]:
    """As ufw leaves it. Docker does the same to FORWARD."""
    run("sh", "-ec", "iptables -A INPUT -i lo -j ACCEPT; iptables -P INPUT DROP; iptables -P FORWARD DROP")
    yield
    run("sh", "-ec", "iptables -P INPUT ACCEPT; iptables -P FORWARD ACCEPT")
    for rule in run("iptables", "-S").splitlines():
        if rule.startswith(("-A INPUT -", "-A FORWARD -")) and rule.endswith("ACCEPT"):
            run("iptables", "-D", *rule.split()[1:])


@pytest.fixture
def settings() -> Iterator[Path]:
    """libvirtd has read them already, so a change is seen by k8slab alone."""
    path = Path("/etc/libvirt/network.conf")
    before = path.read_text()
    yield path
    path.write_text(before)


@pytest.mark.usefixtures("dropping_firewall")
def test_libvirt_with_iptables_needs_no_advice(lab: Lab) -> None:
    lab.write_small(node=INTERFACE)
    assert "chain drops" not in lab.up_to_boot()
    assert lease_of_the_node() == lab.json("status")["nodes"][0]["addresses"][0]


@pytest.mark.usefixtures("dropping_firewall")
def test_advice_gives_a_node_its_lease_where_libvirt_uses_nftables(lab: Lab, settings: Path) -> None:
    if libvirt.release() < (10, 4):
        pytest.skip("this libvirt has no nftables backend")
    settings.write_text('firewall_backend = "nftables"')
    lab.write_small(node=INTERFACE)
    said = lab.up_to_boot()
    assert "the INPUT chain drops" in said and "the FORWARD chain drops" in said
    run("iptables", "-D", "INPUT", "-j", "LIBVIRT_INP")
    try:
        mend_the_firewall(lab)
        assert lease_of_the_node() == lab.json("status")["nodes"][0]["addresses"][0]
    finally:
        run("iptables", "-I", "INPUT", "-j", "LIBVIRT_INP")


def test_docker_is_named_only_where_libvirt_uses_nftables(lab: Lab, settings: Path) -> None:
    # Without iptables, k8slab knows as little as it does for a user who is not root.
    lab.environment["PATH"] = "/nonexistent"
    run("ip", "link", "add", "docker0", "type", "bridge")
    try:
        for text, means_nftables in {
            "": True,
            '#firewall_backend = "iptables"': False,
            '#firewall_backend = "nftables"\nfirewall_backend="iptables"': False,
            '#firewall_backend = "iptables"\nfirewall_backend = "nftables"': True,
        }.items():
            settings.write_text(text)
            is_named = "Docker runs here" in finding(lab, "firewall")["detail"]
            assert is_named == (means_nftables and libvirt.release() >= (10, 4)), text
    finally:
        run("ip", "link", "delete", "docker0")


@pytest.mark.usefixtures("dropping_firewall")
def test_advice_leaves_the_rules_that_close_networks_in_front(lab: Lab) -> None:
    lab.write_small("networks: [{mode: bridge, bridge: lan, cidr: 10.18.0.0/24}]", "interfaces: [{address: 10.18.0.9}]")
    run("iptables", "-A", "FORWARD", "-o", "closed", "-j", "REJECT")
    try:
        mend_the_firewall(lab)
        rules = run("iptables", "-S", "FORWARD").splitlines()
        assert [rule.split()[3] for rule in rules[-3:]] == ["closed", "lan", "lan"]
    finally:
        run("iptables", "-D", "FORWARD", "-o", "closed", "-j", "REJECT")


def test_libvirt_without_its_secret_driver_is_named_by_doctor_and_by_up(lab: Lab) -> None:
    (drivers := lab.folder / "drivers").mkdir()
    for driver in Path("/usr/lib").glob("*/libvirt/connection-driver/*.so"):
        if "secret" not in driver.name:
            (drivers / driver.name).symlink_to(driver)
    lab.write_small()
    assert finding(lab, "locks")["level"] == "ok"
    libvirt.restart_daemon(signal.SIGTERM, LIBVIRT_DRIVER_DIR=drivers)
    try:
        locks = finding(lab, "locks")
        assert locks["level"] == "problem" and "install libvirt-daemon-driver-secret" in locks["fix"]
        assert "libvirt lacks its secret driver" in lab.fails("up")
    finally:
        libvirt.restart_daemon(signal.SIGTERM)
    assert libvirt.leftovers() == set()


def test_host_with_modular_daemons_is_told_to_start_those(lab: Lab) -> None:
    lab.write("", "virtqemud").chmod(0o755)
    lab.environment["PATH"] = str(lab.folder)
    said = " ".join(lab.fails("list", "--connect", f"qemu:///system?socket={lab.folder}/none").split())
    assert "virt{qemu,network,nwfilter,secret,storage}d.socket" in said and "start libvirtd" not in said
