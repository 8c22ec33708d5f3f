"""The GitHub Action's steps, the pytest fixture and the Go package, on a Talos stand-in with a real API server."""

import contextlib
import sys
from typing import Iterator

import pytest
import yaml

from harness import libvirt
from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.programs import K8SLAB, KUBERNETES, PROJECT, attempt, kubernetes_program, run
from harness.small_mirror import SmallMirror, halting_disk
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in

CLUSTER = f"""
    name: lab
    vars: {{cpus: 2}}
    distro: talos
    image: talos.img
    talos: {{version: v1.13.9}}
    kubernetes: {{version: {KUBERNETES}}}
    nodes: [{{role: control-plane, cpus: "${{cpus}}", memory: 1GiB}}]
    """


@pytest.fixture(autouse=True)
def project(lab: Lab, mirror: SmallMirror) -> None:
    mirror.publish_talos_images()
    (lab.folder / "talos.img").write_bytes(halting_disk())
    lab.write(CLUSTER)
    lab.environment["PATH"] = f"{K8SLAB.parent}:{kubernetes_program('kubectl').parent}:{lab.environment['PATH']}"


@contextlib.contextmanager
def guests() -> Iterator[None]:
    with talos_stand_in(TalosCluster(release="v1.13.9"), ControlPlane):
        yield


def cached_clusters(lab: Lab) -> list[str]:
    return [it["cluster"] for it in lab.json("images", "list")["clusters"]]


def run_action(lab: Lab, **inputs: str) -> dict[str, str]:
    """Runs the steps that are scripts, and returns what they have set. A folder stands for GitHub's cache."""
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    given = {f"${{{{ inputs.{name} }}}}": inputs.get(name, it["default"]) for name, it in action["inputs"].items()}
    results = lab.write("", "results")
    runner = {"GITHUB_ACTION_PATH": PROJECT, "RUNNER_TEMP": lab.folder, "GITHUB_OUTPUT": results, "GITHUB_ENV": results}
    for step in filter(lambda step: "run" in step, action["runs"]["steps"]):
        variables = runner | {name: given[value] for name, value in step["env"].items()}
        run("bash", "-ec", step["run"], cwd=lab.folder, env=lab.environment | variables)
    return dict(line.split("=", 1) for line in results.read_text().splitlines())


def test_the_action_fills_its_cache_and_then_uses_it(lab: Lab) -> None:
    with guests():
        first = run_action(lab, flags=" --var=cpus=1\r\n\n")
        assert (lab.folder / f"k8slab-cache/cluster-{first['key']}.k8slab").exists() and first["from-cache"] == "false"
        libvirt.clear()
        second = run_action(lab, flags="--var=cpus=1")
        assert second == first | {"from-cache": "true"} and second["K8SLAB_CLUSTER"] == "lab"
        assert "lab-cp-0" in run("kubectl", "get", "nodes", env=lab.environment | second)


@pytest.mark.parametrize("node, failures", [("name", 0), ("'other'", 1)])
def test_the_fixture_gives_a_cluster_and_keeps_the_logs_of_a_failure(lab: Lab, node: str, failures: int) -> None:
    test = f"""
        import subprocess

        def test_it(k8slab_cluster):
            name = k8slab_cluster.name
            assert {node} + "-cp-0" in subprocess.check_output(["kubectl", "get", "nodes"], text=True)
        """
    lab.write(test, "test_mine.py")
    environment = lab.environment | {"PYTHONPATH": str(PROJECT / "integrations/pytest")}
    with guests():
        result = attempt(sys.executable, "-B", "-m", "pytest", "-p", "pytest_k8slab", cwd=lab.folder, env=environment)
    assert result.returncode == failures == len(list(lab.folder.glob("test-*-logs.tar.gz"))), result.stdout
    assert lab.json("list") == [] and len(cached_clusters(lab)) == 1


@pytest.mark.parametrize("test, cached, logs", [("TestForTest", 1, 0), ("TestProvider", 0, 1)])
def test_the_go_package(lab: Lab, test: str, cached: int, logs: int) -> None:
    with guests():
        said = run(PROJECT / "build/go-tests", "-test.v", f"-test.run={test}", cwd=lab.folder, env=lab.environment)
    assert f"--- PASS: {test}" in said and lab.json("list") == []
    assert (len(cached_clusters(lab)), len(list(lab.folder.glob("**/*-logs.tar.gz")))) == (cached, logs)
