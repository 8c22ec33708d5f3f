"""Single nodes: the oldest Kubernetes on a hardened kernel, the newest with KVM's settings, and CRI-O's upgrade."""

import yaml

from harness.extras import CRICTL, CRIO, can_get, needs
from harness.lab import IMAGE, UPSTREAM, Lab
from harness.programs import EXAMPLES, KUBERNETES, OLDER_KUBERNETES, OLDEST_KUBERNETES

HARDENED = IMAGE if UPSTREAM else "https://cloud.debian.org/images/cloud/trixie/latest/hardened.qcow2"


def bring_up(lab: Lab, keys: str, version: str, runtime: str = "containerd://2.") -> None:
    addons = f"[{{manifest: {EXAMPLES}/files/hello.yaml}}]"
    lab.write(f"name: lab\nnodes: [{{role: control-plane}}]\naddons: {addons}\n{keys}")
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    node = lab.nodes()["lab-cp-0"]["status"]["nodeInfo"]
    print(node)
    assert node["kubeletVersion"] == f"v{version}" and node["containerRuntimeVersion"].startswith(runtime)
    lab.expect_hello("lab-cp-0", "hello.default.svc.cluster.local", "lab-cp-0")


def test_oldest_on_a_hardened_kernel(lab: Lab) -> None:
    needs(CRICTL)
    bring_up(lab, f"image: {HARDENED}\nkubernetes: {{version: {OLDEST_KUBERNETES}}}", OLDEST_KUBERNETES)
    assert "mitigations=off" not in lab.ssh("cp-0", "cat /proc/cmdline")
    assert lab.kubectl("exec", "daemonset/hello", "--", "cat", "/proc/1/attr/current").endswith("(enforce)")
    assert lab.ssh("cp-0", "systemctl is-enabled unattended-upgrades apt-daily.timer || true").split() == ["masked"] * 2


def test_newest_with_the_standard_tuning(lab: Lab) -> None:
    # With a VIP, the controller manager and the scheduler hold leases.
    holder = "kube-vip" if can_get("images/ghcr.io/kube-vip/kube-vip:*") else "keepalived"
    kubernetes = f"{{version: {KUBERNETES}, vip: 10.17.3.2, vipHolder: {holder}}}"
    keys = f"image: {IMAGE}\ntuning: standard\nnetworks: [{{cidr: 10.17.3.0/24}}]\nkubernetes: {kubernetes}"
    bring_up(lab, keys, KUBERNETES)
    api = yaml.safe_load(lab.ssh("cp-0", "sudo cat /etc/kubernetes/manifests/kube-apiserver.yaml"))
    assert api["spec"]["containers"][0]["readinessProbe"]["periodSeconds"] == 1
    lease = ("get", "lease", "-n", "kube-system", "kube-scheduler", "-o", "jsonpath={.spec.leaseDurationSeconds}")
    assert lab.kubectl(*lease) == "15"

    lab.run("stop", stderr=None)
    assert [node["ready"] for node in lab.json("start", stderr=None)["nodes"]] == [True]
    print(lab.kubectl("get", "pods", "-n", "kube-system"))


def test_crio_is_upgraded_with_kubernetes(lab: Lab) -> None:
    older, newer = (version.rsplit(".", 1)[0] for version in (OLDER_KUBERNETES, KUBERNETES))
    needs(*(CRIO.replace("*", f"*.v{minor}.*") for minor in (older, newer)))
    keys = f"image: {IMAGE}\ndisposable: true\nruntime: cri-o\nnetworks: [{{name: main}}]\n"
    bring_up(lab, f"{keys}kubernetes: {{version: {OLDER_KUBERNETES}}}", OLDER_KUBERNETES, f"cri-o://{older}.")

    lab.edit("{name: main}", "{name: main}, {name: data, cidr: 10.17.4.0/24}")
    lab.edit(OLDER_KUBERNETES, KUBERNETES)
    lab.up()
    node = lab.nodes()["lab-cp-0"]["status"]["nodeInfo"]
    assert node["kubeletVersion"] == f"v{KUBERNETES}"
    assert node["containerRuntimeVersion"].startswith(f"cri-o://{newer}.")
    assert " 10.17.4." in lab.ssh("cp-0", "ip -4 -brief address")
    lab.expect_hello("lab-cp-0", "hello.default.svc.cluster.local", "lab-cp-0")
