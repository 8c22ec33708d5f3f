"""The main job: a control plane and a worker on a routed network with no way out, from an empty cache."""

import os
from pathlib import Path

import pytest
import yaml

from harness import libvirt
from harness.lab import IMAGE, UPSTREAM, Lab
from harness.programs import EXAMPLES, K8SLAB, KUBERNETES, run


def requests_so_far() -> int:
    """The mirror has crictl only among its extras, and each new cluster asks again for what it was refused."""
    lines = [] if UPSTREAM else Path(os.environ["MIRROR_LOG"]).read_text().splitlines()
    return sum('"GET ' in line and not ("/crictl-" in line and '" 404 ' in line) for line in lines)


def remove_an_add_on_that_changed_the_clusters_own_objects(lab: Lab) -> None:
    objects = [("Namespace", "default"), ("ConfigMap", "coredns"), ("ConfigMap", "made")]
    documents = [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": {"a": "b"}}} for kind, name in objects
    ]
    for document in documents[1:]:
        document["metadata"]["namespace"] = "kube-system"
    lab.write(yaml.safe_dump_all(documents), "labels.yaml")
    lab.edit("addons: [", "addons: [{manifest: labels.yaml}, ")
    lab.up("--var", "workers=0")
    listing = ("get", "namespaces,configmaps", "-n", "kube-system", "-l", "a=b", "-o", "name")
    assert len(lab.kubectl(*listing).split()) == 3
    lab.edit("{manifest: labels.yaml}, ", "")
    lab.up("--var", "workers=0", "--yes")
    assert lab.kubectl(*listing).split() == ["namespace/default", "configmap/coredns"]


@pytest.mark.cold
def test_two_nodes(lab: Lab) -> None:
    lab.write(
        f"""
        name: lab
        vars: {{workers: 1}}
        image: {IMAGE}
        kubernetes: {{version: {KUBERNETES}}}
        networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
        nodes:
          - {{role: control-plane, cpus: 2}}
          - {{role: worker, cpus: 1, count: "${{workers}}"}}
        addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}]
        """
    )
    peak = lab.folder / "peak"
    print(run("/usr/bin/time", "-f", "%M", "-o", peak, K8SLAB, "up", cwd=lab.folder, env=lab.environment, stderr=None))
    print(f"peak memory: {int(peak.read_text()) // 1024} MiB")
    assert int(peak.read_text()) * 1024 < 150e6

    lab.run("kubeconfig", "--output", "kubeconfig")
    assert lab.ready_nodes() == ["lab-cp-0", "lab-worker-0"]
    assert [node["ready"] for node in lab.json("status")["nodes"]] == [True, True]
    lab.expect_hello("lab-worker-0", "hello.default.svc.cluster.local", "lab-cp-0")
    lab.expect_hello("lab-cp-0", lab.hello_pod("lab-worker-0")["status"]["podIP"] + ":8080", "lab-worker-0")
    assert lab.ssh("worker-0", "getent ahostsv4 lab-cp-0.lab.internal").split()[0] == "10.17.3.10"

    before, requests = libvirt.definitions(), requests_so_far()
    assert lab.up()["changes"] == []
    assert libvirt.definitions() == before

    lab.run("down")
    assert libvirt.everything() == set()
    assert len(list(libvirt.POOL.iterdir())) == 2, "the base and the baked volume stay"

    # With no worker, the pods must find room on the control plane.
    lab.up("--var", "workers=0")
    assert requests_so_far() == requests
    lab.run("kubeconfig", "--output", "kubeconfig")
    assert lab.ready_nodes() == ["lab-cp-0"]
    assert "taints" not in lab.nodes()["lab-cp-0"]["spec"]
    remove_an_add_on_that_changed_the_clusters_own_objects(lab)
    lab.run("down")
    assert libvirt.everything() == set()
