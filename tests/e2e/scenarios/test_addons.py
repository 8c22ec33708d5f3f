"""The catalogue's CNIs and add-ons do their jobs, each with its makers' manifest and programs."""

import json
from pathlib import Path

from harness.extras import needs
from harness.guests import fetch
from harness.lab import IMAGE, Lab
from harness.programs import EXAMPLES, KUBERNETES, OLDER_KUBERNETES, wait_for

CLAIM = Path(__file__).with_name("claim.yaml")
LOCAL_PATH = "images/docker.io/rancher/local-path-provisioner:*"
NETWORK_POLICIES = "images/registry.k8s.io/networking/kube-network-policies:*"


def bring_up(lab: Lab, cni: str, addons: str = "") -> None:
    # The VIP is a second address on the control plane's interface, which a CNI must not take for the node's.
    lab.write(
        f"""
        name: lab
        image: {IMAGE}
        disposable: true
        kubernetes: {{version: {OLDER_KUBERNETES}, cni: {cni}, vip: 10.17.3.2, vipHolder: keepalived}}
        networks: [{{cidr: 10.17.3.0/24}}]
        nodes: [{{role: control-plane, cpus: 2, memory: 3GiB}}, {{role: worker, cpus: 1, memory: 3GiB}}]
        addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}, {addons}]
        """
    )
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")


def expect_traffic_between_nodes(lab: Lab) -> None:
    lab.expect_hello("lab-cp-0", lab.hello_pod("lab-worker-0")["status"]["podIP"] + ":8080", "lab-worker-0")
    lab.expect_hello("lab-worker-0", "hello.default.svc.cluster.local", "lab-cp-0")


def annotations(lab: Lab, key: str) -> list[str]:
    return [node["metadata"]["annotations"][key] for node in lab.nodes().values()]


def expect_usage_of_both_nodes(lab: Lab) -> None:
    def measured() -> list[str]:
        return [line.split()[0] for line in lab.try_kubectl("top", "nodes").stdout.splitlines() if "Mi " in line]

    wait_for("kubectl top", lambda: measured() == ["lab-cp-0", "lab-worker-0"], 300)


def expect_the_claim_to_outlast_a_reboot(lab: Lab) -> None:
    def boots() -> list[str]:
        return lab.try_kubectl("logs", "deployment/notes").stdout.split()

    (first,) = wait_for("the first note", boots, 300)
    lab.attempt("ssh", "worker-0", "--", "sudo systemctl reboot")
    assert wait_for("a note from the next boot", lambda: len(set(notes := boots())) == 2 and notes, 900)[0] == first


def expect_a_policy_to_deny_and_allow(lab: Lab) -> None:
    servers = [lab.hello_pod(node)["status"]["podIP"] for node in ("lab-cp-0", "lab-worker-0")]
    lab.kubectl("run", "client", "--image=busybox:1.37", "--command", "--", "sleep", "1d")

    def answers() -> int:
        """One server is on the client's node, and the other is not."""
        script = "; ".join(f"wget -qO- -T 5 http://{server}:8080/" for server in servers) + "; echo asked"
        said = lab.try_kubectl("exec", "client", "--", "sh", "-c", script).stdout
        return said.count("hello from") if "asked" in said else -1

    wait_for("both servers", lambda: answers() == 2, 300)
    friends = {"from": [{"podSelector": {"matchLabels": {"role": "friend"}}}]}
    spec = {"podSelector": {"matchLabels": {"app": "hello"}}, "ingress": [friends]}
    policy = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "only"}, "spec": spec}
    lab.kubectl("apply", "-f", lab.write(json.dumps(policy), "policy.json"))
    wait_for("the policy to deny both", lambda: answers() == 0, 300)
    lab.kubectl("label", "pod", "client", "role=friend")
    wait_for("the policy to allow both", lambda: answers() == 2, 300)


def test_the_starter_file_from_the_cache(lab: Lab) -> None:
    needs(LOCAL_PATH, NETWORK_POLICIES)
    lab.run("init", "--name", "lab")
    lab.edit("# image: debian-13 ", f"kubernetes: {{version: {KUBERNETES}}}\nimage: {IMAGE} ")
    lab.edit("count: 1\n    cpus: 2", "count: 1\n    cpus: 1")
    lab.up()
    lab.run("down")
    assert lab.up()["fromCache"]
    lab.run("kubeconfig", "--output", "kubeconfig")
    lab.edit("#   - metrics-server", f"  - manifest: {EXAMPLES}/files/hello.yaml\n  - manifest: {CLAIM}\n#")
    lab.up()
    wait_for("a note on the claim", lambda: lab.try_kubectl("logs", "deployment/notes").stdout, 300)
    expect_a_policy_to_deny_and_allow(lab)


def test_flannel_and_the_addons(lab: Lab) -> None:
    needs(
        "images/ghcr.io/flannel-io/flannel:*",
        "images/registry.k8s.io/metrics-server/metrics-server:*",
        "images/quay.io/metallb/speaker:*",
        LOCAL_PATH,
        NETWORK_POLICIES,
    )
    metallb = "{name: metallb, addresses: 10.17.3.240/30}"
    bring_up(lab, "flannel", f"local-path, metrics-server, kube-network-policies, {metallb}, {{manifest: {CLAIM}}}")
    assert annotations(lab, "flannel.alpha.coreos.com/public-ip") == ["10.17.3.10", "10.17.3.20"]
    expect_traffic_between_nodes(lab)
    expect_usage_of_both_nodes(lab)
    wait_for("the LoadBalancer", lambda: fetch("10.17.3.240", 80).startswith("hello from"), 300)
    assert lab.plan() == []
    expect_the_claim_to_outlast_a_reboot(lab)
    lab.expect_hello("lab-cp-0", "hello.default.svc.cluster.local", "lab-worker-0")
    expect_a_policy_to_deny_and_allow(lab)


def test_calico(lab: Lab) -> None:
    needs("images/quay.io/calico/node:*")
    bring_up(lab, "calico")
    assert annotations(lab, "projectcalico.org/IPv4Address") == ["10.17.3.10/24", "10.17.3.20/24"]
    expect_traffic_between_nodes(lab)
    expect_a_policy_to_deny_and_allow(lab)
