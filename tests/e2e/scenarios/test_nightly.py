"""A night on a CI runner: a bootstrap that is killed, a baked image, snapshots, images, faults and logs.

Its lock file keeps it on containerd 1.7.
"""

import json
import tarfile
from pathlib import Path

import pytest

from harness import libvirt
from harness.guests import expect_right_clock
from harness.lab import BUSYBOX, IMAGE, Lab, kill_at
from harness.programs import KUBERNETES, OLDER_CONTAINERD, kubernetes_program, run, wait_for

CLUSTER = f"""
    name: lab
    image: {IMAGE}
    disposable: true
    ttl: 1d
    kubernetes: {{version: {KUBERNETES}}}
    networks: [{{name: main, cidr: 10.17.3.0/24}}]
    nodes: [{{role: control-plane, cpus: 2}}, {{role: worker, cpus: 1}}]
    """


def come_up_through_kills(lab: Lab) -> None:
    kill_at(lab.start("up", "--json"), "bake", 5)
    lab.run("down")
    assert libvirt.leftovers() == set()
    for action, seconds in {"bake": 2, "wait for its lease": 10, "kubeadm init": 20, "kubeadm join": 3}.items():
        kill_at(lab.start("up", "--json"), action, seconds)
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    assert lab.ready_nodes() == ["lab-cp-0", "lab-worker-0"]
    assert lab.nodes()["lab-worker-0"]["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("containerd://1.7.")


def check_baked_image(lab: Lab) -> None:
    (baked,) = libvirt.POOL.glob("k8slab-baked.*")
    content = baked.read_bytes()
    assert [secret for secret in lab.secrets() if secret in content] == []
    run("qemu-img", "convert", "--force-share", "-O", "raw", baked, raw := lab.folder / "baked.raw")
    partitions = json.loads(run("sfdisk", "--json", raw))["partitiontable"]["partitions"]
    root = f"{raw}?offset={max(partitions, key=lambda partition: partition['size'])['start'] * 512}"

    def debugfs(request: str) -> str:
        return run("debugfs", "-R", request, root)

    assert "kubelet" in debugfs("ls /usr/local/bin")
    assert debugfs("cat /etc/machine-id") == ""
    assert "ssh_host_" not in debugfs("ls /etc/ssh") and "instance" not in debugfs("ls /var/lib/cloud")
    raw.unlink()
    assert len({node["status"]["nodeInfo"]["machineID"] for node in lab.nodes().values()}) == 2
    assert lab.json("images", "prune", "--dry-run")["volumes"] == []


def leave_traces(lab: Lab, name: str) -> None:
    lab.kubectl("create", "configmap", name, "--namespace", "kube-public")
    lab.ssh("worker-0", f"touch {name}.on-disk && sudo touch /run/{name}.in-memory")


def expect_only_the_earlier_traces(lab: Lab) -> None:
    names = lab.kubectl("get", "configmaps", "--namespace", "kube-public", "-o", "name").split()
    assert "configmap/before" in names and "configmap/after" not in names
    assert lab.ssh("worker-0", "ls; cd /run && ls *.in-memory").split() == ["before.on-disk", "before.in-memory"]
    assert lab.ready_nodes() == ["lab-cp-0", "lab-worker-0"]
    expect_right_clock(lab, "cp-0", margin_seconds=3)


def use_snapshots(lab: Lab) -> None:
    leave_traces(lab, "before")
    print(lab.run("snapshot", "save", "clean"))
    for _ in range(2):
        leave_traces(lab, "after")
        print(lab.run("snapshot", "restore", "clean"))
        expect_only_the_earlier_traces(lab)

    lab.run("down", "--keep-snapshots")
    assert libvirt.virsh("list", "--name") == ""
    lab.up("--from", "clean")
    expect_only_the_earlier_traces(lab)


def load_images(lab: Lab) -> None:
    for kind, name in (("docker-archive", "app:1"), ("oci-archive", "app:2")):
        run(
            "skopeo",
            "--insecure-policy",
            "copy",
            "--src-tls-verify=false",
            BUSYBOX,
            f"{kind}:{lab.folder / kind}:{name}",
        )
        assert lab.json("load", kind)["loaded"] == ["lab-cp-0", "lab-worker-0"]
        assert lab.json("load", kind)["skipped"] == ["lab-cp-0", "lab-worker-0"]
        lab.kubectl("run", kind, "--image", name, "--image-pull-policy=Never", "--restart=Never", "--", "-c", "echo ok")
        wait_for("the pod", lambda: lab.try_kubectl("logs", kind).stdout == "ok\n", 300)


def check_logs(lab: Lab, archive: Path) -> None:
    with tarfile.open(archive) as tar:
        files = {member.name.removeprefix("lab/"): tar.extractfile(member).read() for member in tar}
    assert b"kubelet" in files["nodes/lab-worker-0/journal.log"]
    assert files["nodes/lab-cp-0/cloud-init.log"] == b"cloud-init has not run\n"
    assert b"Serving securely" in files["nodes/lab-cp-0/static-pods.log"]
    assert b"Serving securely" in files["pods/kube-system/kube-apiserver-lab-cp-0/kube-apiserver.log"]
    assert b"Scheduled" in files["kubernetes/events.txt"]
    everything = b"".join(files.values())
    assert [secret for secret in (*lab.secrets(), b"PRIVATE KEY") if secret in everything] == []


def reaches(lab: Lab, node: str, address: str) -> bool:
    return lab.attempt("ssh", node, "--", f"timeout 8 bash -c ': < /dev/tcp/{address}/22'").returncode == 0


def disk_limit() -> int:
    """What QEMU itself holds the worker's disk to, in bytes a second."""
    answer = json.loads(libvirt.virsh("qemu-monitor-command", "lab-worker-0", '{"execute": "query-block"}'))
    return max(disk["inserted"]["bps"] for disk in answer["return"])


def write_to_disk(lab: Lab) -> None:
    print(lab.ssh("worker-0", "dd if=/dev/zero of=big bs=1M count=8 oflag=direct 2>&1 | tail -n 1"))


def break_and_heal(lab: Lab) -> None:
    lab.run("fault", "partition", "worker-0")
    assert not reaches(lab, "worker-0", "10.17.3.10") and not reaches(lab, "cp-0", "10.17.3.20")
    assert reaches(lab, "worker-0", "10.17.3.20")
    lab.run("fault", "unplug", "worker-0")
    wait_for(
        "the link to drop",
        lambda: run("busybox", "sh", "-c", "ping -c 1 -W 2 10.17.3.20 || echo lost").endswith("lost\n"),
    )
    lab.run("fault", "heal")
    wait_for("the healed link", lambda: reaches(lab, "cp-0", "10.17.3.20"))

    lab.run("fault", "throttle", "worker-0", "--disk", "1MiB")
    assert disk_limit() == 1 << 20
    write_to_disk(lab)
    lab.run("fault", "heal")
    assert disk_limit() == 0
    write_to_disk(lab)


def run_a_job_that_fails(lab: Lab) -> None:
    script = f"{kubernetes_program('kubectl')} get configmap --namespace kube-public before -o name && exit 7"
    result = lab.attempt("run", "--from", "clean", "--", "sh", "-c", script)
    assert (result.returncode, result.stdout) == (7, "configmap/before\n"), result.stderr
    assert libvirt.virsh("list", "--name") == ""
    check_logs(lab, lab.folder / "lab-logs.tar.gz")


@pytest.mark.cold
def test_nightly(lab: Lab) -> None:
    lab.write(CLUSTER)
    lock = {"version": 1, "files": {"cluster.yaml": {"versions": {"containerd": OLDER_CONTAINERD}}}}
    lab.write(json.dumps(lock), "k8slab.lock")
    for part in (
        come_up_through_kills,
        check_baked_image,
        use_snapshots,
        load_images,
        break_and_heal,
        run_a_job_that_fails,
    ):
        print(part.__name__)
        part(lab)
    lab.run("down")
    assert libvirt.leftovers() == set()
