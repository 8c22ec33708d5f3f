"""The cache with real Kubernetes: jobs that miss together, a hit beside a miss, a failure's snapshot, and age."""

import json
import shutil
import tarfile
from typing import Any

from harness import libvirt
from harness.guests import expect_right_clock
from harness.head_start import leave_node_images
from harness.lab import IMAGE, Lab
from harness.private_registry import PASSWORD, private_registry
from harness.programs import EXAMPLES, KUBERNETES, kubernetes_program, run, wait_for
from harness.remote import URIS, remote_hypervisors

CLUSTER = f"""
    name: lab
    cache: true
    image: {IMAGE}
    disposable: true
    kubernetes: {{version: {KUBERNETES}}}
    networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
    nodes: [{{role: control-plane, cpus: 2, labels: {{tier: all}}}}]
    addons: [{{manifest: hello.yaml}}]
    """


def all_that_shows(lab: Lab) -> Any:
    """Without times, ids and the names that Kubernetes makes up."""
    lab.run("kubeconfig", "--output", "kubeconfig")
    kinds = "nodes,namespaces,deployments,daemonsets,services,serviceaccounts,configmaps,secrets,roles,clusterroles"
    objects = {}
    for it in json.loads(lab.kubectl("get", kinds, "-A", "-o", "json"))["items"]:
        spec = {key: value for key, value in it.get("spec", {}).items() if not key.startswith("clusterIP")}
        metadata = it["metadata"]
        objects[it["kind"], metadata.get("namespace"), metadata["name"]] = metadata.get("labels"), spec, it.get("data")
    inside = lab.ssh("cp-0", "sudo find /etc/kubernetes /etc/cni /etc/k8slab /.docker -type f -exec md5sum {} + | sort")
    status = lab.json("status")
    del status["nodes"][0]["resumed"]
    return objects, inside, status, libvirt.everything()


def miss_together(lab: Lab) -> Any:
    with lab.start("up", "--json", "--cache-dir", "kept") as first:
        libvirt.wait_for_domain("lab")
        with lab.start("run", "--name", "job", "--", kubernetes_program("kubectl"), "get", "ds/hello") as second:
            print(first.communicate()[1][-3000:], said := second.communicate()[1])
    assert (first.returncode, second.returncode) == (0, 0) and "kubeadm init" not in said
    return all_that_shows(lab)


def hit(lab: Lab, missed: Any) -> None:
    lab.run("down")
    assert lab.up()["fromCache"] and lab.maps_its_memory()
    assert all_that_shows(lab) == missed and lab.plan() == []
    expect_right_clock(lab, "cp-0", margin_seconds=2)


def expect_no_password_in_the_entry(lab: Lab) -> None:
    login = lab.ssh("cp-0", "sudo cat /.docker/config.json").split('"auth":"')[1].split('"')[0]
    (memory,) = libvirt.POOL.glob("k8slab-snapshot.*.memory.img")
    patterns = lab.write(f"{PASSWORD}\n{login}\nkube-apiserver\n", "patterns")
    files = memory, *libvirt.POOL.glob("k8slab-layer.*"), *libvirt.POOL.glob("k8slab-snapshot.*.iso")
    assert set(run("grep", "-ahoFf", patterns, *files).split()) == {"kube-apiserver"}


def scale_forty_days_later(lab: Lab) -> None:
    """A resume moves the clocks in the same way."""
    lab.edit("}}]", "}}, {role: worker, cpus: 1}]")
    lab.up()
    for node in ("cp-0", "worker-0"):
        lab.ssh(node, "sudo date --set '+40 days'")
    lab.kubectl("rollout", "restart", "daemonset/hello")
    lab.kubectl("rollout", "status", "daemonset/hello", "--timeout", "5m")
    lab.run("wait")
    lab.expect_hello("lab-worker-0", "hello.default.svc.cluster.local", "lab-cp-0")
    lab.edit("}}, {role: worker, cpus: 1}]", "}}]")
    lab.run("down")


def collect_logs_during_a_reboot(lab: Lab, name: str) -> None:
    lab.environment["K8SLAB_CLUSTER"] = name
    lab.run("fault", "reboot", "cp-0")
    lab.run("logs")
    del lab.environment["K8SLAB_CLUSTER"]
    with tarfile.open(lab.folder / f"{name}-logs.tar.gz") as logs:
        assert b"kubelet" in logs.extractfile(f"{name}/nodes/lab-cp-0/journal.log").read()


def resume_a_failure(lab: Lab) -> None:
    kubectl = kubernetes_program("kubectl")
    script = f"{kubectl} create secret generic mine --from-literal=a=telltale; echo telltale; sleep 1d"
    flags = "--deadline", "20s", "--collect", "/etc/cni", "--snapshot-on-failure", "failed.k8slab", "--with-passwords"
    print(lab.fails("run", *flags, "--", "sh", "-c", script, code=124))
    with tarfile.open(lab.folder / "lab-logs.tar.gz") as logs:
        files = {it.name.removeprefix("lab/"): logs.extractfile(it).read() for it in logs}
    assert files["command.log"] == b"secret/mine created\n(secret)\n" and "missing.txt" not in files
    assert b"BOOT_IMAGE" in files["nodes/lab-cp-0/system.txt"] and b"hello" in files["kubernetes/objects/pods.json"]
    assert any(name.startswith("nodes/lab-cp-0/files/etc/cni/net.d/") for name in files)
    leave_node_images()
    libvirt.clear()
    lab.up("--from", "failed.k8slab")
    lab.run("kubeconfig", "failed", "--output", "kubeconfig")
    lab.kubectl("get", "secret", "mine")
    assert wait_for("a pod", lambda: lab.try_kubectl("exec", "ds/hello", "--", "echo", "alive").stdout) == "alive\n"
    assert lab.hello_pod("lab-cp-0")["status"]["containerStatuses"][0]["restartCount"] == 0
    collect_logs_during_a_reboot(lab, "failed")
    lab.run("down", "failed")


def hit_on_a_remote_hypervisor(lab: Lab) -> None:
    remote = Lab(lab.folder)
    remote.environment["LIBVIRT_DEFAULT_URI"] = URIS[0]
    with remote_hypervisors(lab.folder):
        command = kubernetes_program("kubectl"), "get", "ds/hello", "-o", "name"
        result = remote.attempt("run", "--cache-dir", "kept", "--", *command)
        assert result.stdout == "daemonset.apps/hello\n" and "kubeadm init" not in result.stderr, result.stderr
        assert len(remote.json("images", "prune")["clusters"]) == 1 and libvirt.everything(URIS[0]) == set()


def test_cache(lab: Lab) -> None:
    shutil.copy(EXAMPLES / "files/hello.yaml", lab.folder)
    with private_registry(lab.folder / "company", "127.0.0.1") as name:
        login = f"logins: [{{registry: '{name}', username: me, password: {PASSWORD}}}]\n"
        lab.write(CLUSTER + login + "    caCertificates: company/ca.crt\n")
        hit(lab, miss_together(lab))
        expect_no_password_in_the_entry(lab)
        scale_forty_days_later(lab)
        resume_a_failure(lab)
        hit_on_a_remote_hypervisor(lab)
    assert libvirt.leftovers() == set()
