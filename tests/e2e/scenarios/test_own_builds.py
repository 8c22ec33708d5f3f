"""A contributor's loop: builds of Kubernetes and of the runtime, on a cluster that keeps running."""

import hashlib
import json
from pathlib import Path

import yaml

from harness import libvirt
from harness.examples import bring_up, example
from harness.extras import CRICTL, can_get
from harness.lab import Lab
from harness.programs import kubernetes_program, rebuild, run

OUTPUT = "kubernetes/_output/local/bin/linux/amd64"


def running(lab: Lab, node: str, program: str) -> tuple[str, str]:
    """The ID of its process, and the digest of what that runs."""
    process = lab.ssh(node, f"pgrep --exact {program[:15]}")
    return process, lab.ssh(node, f"sudo sha256sum /proc/{process}/exe").split()[0]


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def received_in_up(lab: Lab) -> set[str]:
    result = lab.attempt("up", "--json")
    assert result.returncode == 0, result.stderr
    print(f"up took {json.loads(result.stdout)['seconds']:.1f}s")
    actions = {event.get("action", "") for event in map(json.loads, result.stderr.splitlines())}
    return {action.removeprefix("receive ") for action in actions if action.startswith("receive ")}


def rebuild_the_kubelet(lab: Lab) -> None:
    scheduler = running(lab, "cp-0", "kube-scheduler")
    kubelet = rebuild("kubelet", lab.folder / OUTPUT, "second")
    assert lab.plan() == ["apply own builds"]
    assert received_in_up(lab) == {"kubelet"} and lab.plan() == []
    assert [running(lab, node, "kubelet")[1] for node in ("cp-0", "worker-0")] == [digest(kubelet)] * 2
    assert running(lab, "cp-0", "kube-scheduler") == scheduler


def break_the_kubelet(lab: Lab) -> None:
    (lab.folder / OUTPUT / "kubelet").write_text("#!/bin/sh\necho panic: my new code; exit 2\n")
    assert "panic: my new code" in (error := lab.fails("up")), error
    kubelet = rebuild("kubelet", lab.folder / OUTPUT, "second")
    assert received_in_up(lab) == {"kubelet"}
    assert running(lab, "worker-0", "kubelet")[1] == digest(kubelet)


def take_a_server_tarball(lab: Lab) -> None:
    folder = lab.folder / "release/kubernetes/server/bin"
    rebuild("kubelet", folder, "second")
    rebuild("kube-scheduler", folder, "first")
    built = {name: rebuild(name, folder, "third") for name in ("kube-apiserver", "kube-proxy")}
    (folder / "kube-apiserver.tar").write_text("not needed")
    run("tar", "-C", lab.folder / "release", "-I", "gzip --fast", "-cf", lab.folder / "server.tar.gz", "kubernetes")
    lab.edit("${build}", "server.tar.gz")
    assert received_in_up(lab) == set(built)
    for name, program in built.items():
        assert running(lab, "cp-0", name)[1] == digest(program)
    assert running(lab, "worker-0", "kube-proxy")[1] == digest(built["kube-proxy"])


def take_a_containerd(lab: Lab) -> None:
    (folder := lab.folder / "containerd/bin").mkdir(parents=True)
    lab.run("cp", "worker-0:/usr/local/bin/containerd", folder / "containerd")
    (folder / "containerd").write_bytes((folder / "containerd").read_bytes() + b"mine")
    run("tar", "-C", folder.parent, "-cf", lab.folder / "containerd.tar", "bin")
    cluster = yaml.safe_load((lab.folder / "cluster.yaml").read_text())
    cluster["runtime"]["from"] = [cluster["runtime"]["from"], "containerd.tar"]
    lab.write(yaml.safe_dump(cluster))
    proxy = running(lab, "worker-0", "kube-proxy")
    assert received_in_up(lab) == {"containerd"}
    assert running(lab, "worker-0", "containerd")[1] == digest(folder / "containerd")
    assert running(lab, "worker-0", "kube-proxy") == proxy


def go_back_to_the_release(lab: Lab) -> None:
    cluster = yaml.safe_load((lab.folder / "cluster.yaml").read_text())
    del cluster["kubernetes"]["from"], cluster["addons"]
    lab.write(yaml.safe_dump(cluster))
    lab.up("--yes")
    del cluster["runtime"]
    bring_up(lab, cluster)
    for name in ("kubelet", "kube-apiserver", "kube-scheduler", "kube-proxy"):
        assert running(lab, "cp-0", name)[1] == digest(kubernetes_program(name))
    assert "crun" not in lab.ssh("worker-0", "ls /usr/local/bin; cat /etc/containerd/config.toml")
    assert lab.ssh("worker-0", "tail -c 4 /usr/local/bin/containerd | grep -c mine || true") == "0"


def test_own_builds(lab: Lab) -> None:
    built = {name: rebuild(name, lab.folder / OUTPUT, "first") for name in ("kubelet", "kube-scheduler")}
    cluster = example("own-builds")
    cluster["vars"]["build"] = "kubernetes"
    cluster["nodes"] = [{"role": "control-plane", "cpus": 2}, {"role": "worker", "cpus": 1}]
    bring_up(lab, cluster)
    print(lab.kubectl("get", "nodes", "-o", "wide"))
    for name, program in built.items():
        assert running(lab, "cp-0", name)[1] == digest(program)
    template = "jsonpath={.items[0].status.containerStatuses[0].containerID}"
    container = lab.kubectl("get", "pods", "-l", "app=under-crun", "-o", template).split("//")[1]
    assert container in lab.ssh("worker-0", "sudo crun --root /run/containerd/runc/k8s.io list --quiet 2>&1 || true")
    assert not can_get(CRICTL) or "under-crun" in lab.ssh("worker-0", "sudo crictl pods")

    parts = rebuild_the_kubelet, break_the_kubelet, take_a_server_tarball, take_a_containerd, go_back_to_the_release
    for part in parts:
        print(part.__name__)
        part(lab)
    lab.run("down")
    assert libvirt.leftovers() == set()
