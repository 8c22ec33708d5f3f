"""What `up` waits for in a manifest, what it says meanwhile, and what it removes. No pod ever starts here."""

import json
import signal
from typing import Any, Iterator

import pytest
import yaml

from harness.addons import cluster_without_kubelets, definition, write_addons
from harness.control_plane import COREDNS
from harness.lab import Lab
from harness.programs import wait_for
from harness.small_mirror import SmallMirror


@pytest.fixture(autouse=True)
def cluster(lab: Lab, mirror: SmallMirror) -> Iterator[None]:
    mirror.publish_talos()
    with cluster_without_kubelets(lab):
        yield


def write_objects(lab: Lab, name: str, *objects: Any) -> dict[str, Any]:
    lab.write(yaml.safe_dump_all(objects), name)
    return {"manifest": name}


def an_object(version: str, kind: str, name: str, space: str = "default", **fields: Any) -> dict[str, Any]:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": space}, **fields}


def deployment(**spec: Any) -> dict[str, Any]:
    return an_object("apps/v1", "Deployment", "shop", spec={**COREDNS["spec"], "replicas": 1, **spec})


def test_custom_kinds_are_taken_as_they_are_and_a_namespace_goes_with_its_last_user(lab: Lab) -> None:
    containers = {"containers": [{"name": "a", "image": "busybox"}]}
    job = an_object("shop.test/v1", "Job", "first", "left", spec=containers)
    space = write_objects(lab, "space.yaml", an_object("v1", "Namespace", "left"))
    inside = write_objects(lab, "inside.yaml", job, definition("Job"), deployment(paused=True))
    write_addons(lab, space, inside)
    lab.run("up", "--timeout", "1m")
    assert json.loads(lab.kubectl("get", "jobs.shop.test/first", "-n", "left", "-o", "json"))["spec"] == containers

    status = {"conditions": [{"type": "Ready", "status": "False", "message": "no queue"}]}
    write_addons(lab, write_objects(lab, "inside.yaml", job | {"status": status}, definition("Job")))
    assert "not Ready: no queue" in " ".join(lab.fails("up", "--yes", "--timeout", "1s").split())
    write_addons(lab, inside | {"wait": False})
    lab.run("up", "--yes")
    assert "left" in lab.kubectl("get", "namespaces")
    write_addons(lab)
    lab.run("up", "--yes")
    assert "left" not in lab.kubectl("get", "namespaces")


def test_wait_shows_what_is_in_its_way_and_an_interruption_gives_the_evidence(lab: Lab) -> None:
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = an_object("v1", "PersistentVolumeClaim", "data", spec=spec)
    policy = an_object("networking.k8s.io/v1", "NetworkPolicy", "closed", spec={"podSelector": {}})
    write_addons(lab, addon := write_objects(lab, "shop.yaml", claim, policy, deployment()))
    with lab.start("up", "--json") as command:
        pod = wait_for("the pod", lambda: lab.kubectl("get", "pods", "-o", "name"))
        crashing = {"name": "a", "restartCount": 3, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
        crashing |= {"lastState": {"terminated": {"exitCode": 1}}}
        patch = json.dumps({"status": {"containerStatuses": [crashing]}})
        lab.kubectl("patch", pod, "--subresource=status", "--patch", patch)
        said = []
        assert command.stderr
        while "3 restarts: CrashLoopBackOff" not in "".join(said):
            said.append(json.loads(command.stderr.readline()).get("message", ""))
        command.send_signal(signal.SIGINT)
        error = json.loads(command.stderr.readlines()[-1])
    assert command.returncode == 130 and "CrashLoopBackOff" in error["evidence"], error
    assert said[-1].startswith("Deployment shop: 0 of 1 pods are available\npod shop-")
    assert "`- local-path`" in "".join(said) and "`- kube-network-policies`" in "".join(said)

    write_addons(lab, addon | {"wait": False})
    lab.run("up", "--timeout", "1m")
    lab.run("wait", "--timeout", "1m")
