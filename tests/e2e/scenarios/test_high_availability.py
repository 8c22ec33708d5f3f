"""Three control planes behind a VIP. One misses etcd as it joins, the VIP's holder loses power, and then one leaves."""

import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from harness import libvirt
from harness.extras import needs
from harness.lab import IMAGE, Lab
from harness.programs import KUBERNETES, wait_for

VIP = "10.17.3.2"
JOIN_LOG = "/var/log/k8slab-kubeadm.log"
MISSED_ETCD = "local etcd static pod manifest file: context deadline exceeded"
# From the kubelet's first start until kubeadm has given up, etcd may be dialled once in 15 seconds. The calls that
# kubeadm repeats get through. The one that it makes only once, right after another, does not.
# The limit cannot begin earlier, since the phase check-etcd never passes under it.
RATION_ETCD = f"""
    set -e
    dials='OUTPUT -p tcp --dport 2379 --syn' folder=/run/systemd/system/kubelet.service.d
    iptables -A $dials -m limit --limit 4/minute --limit-burst 1 -j ACCEPT
    mkdir -p $folder
    printf '[Service]\\nExecStartPre=-sh -c "mkdir /run/cut && iptables -A %s -j DROP"\\n' "$dials" > $folder/cut.conf
    systemd-run bash -c "grep -qm1 '{MISSED_ETCD}' <(tail -F {JOIN_LOG}) && iptables -D $dials -j DROP"
    """


def up_while_a_joining_node_misses_etcd(lab: Lab) -> Any:
    ration = ("ssh", "cp-1", "--", "sudo bash -c " + shlex.quote(RATION_ETCD))
    with ThreadPoolExecutor(1) as pool:
        up = pool.submit(lab.up)
        wait_for("iptables on cp-1", lambda: up.done() or lab.attempt(*ration).returncode == 0, 1800)
        result = up.result()
    assert MISSED_ETCD in lab.ssh("cp-1", f"sudo cat {JOIN_LOG}")
    return result


@pytest.mark.parametrize("holder", ["kube-vip", "keepalived"])
def test_high_availability(lab: Lab, holder: str) -> None:
    if holder == "kube-vip":
        needs("images/ghcr.io/kube-vip/kube-vip:*")
    lab.write(
        f"""
        name: ha
        image: {IMAGE}
        kubernetes: {{version: {KUBERNETES}, vipHolder: {holder}}}
        networks: [{{name: main, mode: isolated, cidr: 10.17.3.0/24}}]
        nodes: [{{role: control-plane, count: 3, cpus: 1}}]
        """
    )
    assert up_while_a_joining_node_misses_etcd(lab)["kubernetes"]["endpoint"] == f"https://{VIP}:6443"
    lab.run("kubeconfig", "--output", "kubeconfig")
    names = ["ha-cp-0", "ha-cp-1", "ha-cp-2"]
    assert list(lab.nodes()) == names

    holders = wait_for("a holder", lambda: [name for name in names if VIP in lab.ssh(name, "hostname -I").split()])
    assert len(holders) == 1
    libvirt.virsh("destroy", holders[0])
    start = time.monotonic()
    wait_for(
        "a write through the VIP",
        lambda: lab.try_kubectl("label", "namespace", "default", "after=failover").returncode == 0,
        600,
    )
    print(f"{holders[0]} held the VIP; kubectl wrote again {time.monotonic() - start:.0f}s after it lost power")

    refusal = lab.fails("plan", "--rebuild", "cp-1", "--rebuild", "cp-2")
    assert "1 of 3 control planes keep their disks, which is no quorum for etcd" in refusal
    lab.edit("count: 3", "count: 2")
    plan = lab.attempt("plan")
    assert plan.returncode == 0 and "needs 2 of 2 control planes for a quorum" in plan.stderr, plan.stderr
    assert "remove ha-cp-2" in lab.plan()
    lab.up("--yes")
    assert list(lab.nodes()) == names[:2]
    pki = "/etc/kubernetes/pki/etcd"
    members = lab.kubectl(
        "exec",
        "-n",
        "kube-system",
        "etcd-ha-cp-0",
        "--",
        "etcdctl",
        "--dial-timeout=1m",
        "--command-timeout=1m",
        f"--cacert={pki}/ca.crt",
        f"--cert={pki}/peer.crt",
        f"--key={pki}/peer.key",
        "member",
        "list",
    )
    assert sorted(line.split(", ")[2] for line in members.splitlines()) == names[:2]

    lab.run("down")
    assert libvirt.everything() == set()
