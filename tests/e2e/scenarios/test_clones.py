"""Clones of a booted cluster: beside the original, three at once, through every command, and on another hypervisor."""

import json
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import libvirt
from harness.guests import expect_right_clock, fetch, forwarding
from harness.head_start import bring_up_from_the_cache
from harness.lab import BUSYBOX, IMAGE, UPSTREAM, Lab
from harness.programs import KUBERNETES, kubernetes_program, run, wait_for
from harness.remote import URIS, remote_hypervisors
from harness.snapshots import as_if_from_a_newer_qemu, repack, running_domains

NODES = ["lab-cp-0", "lab-worker-0"]


def view_of(lab: Lab, name: str) -> Lab:
    """Its commands mean this cluster, as those within `k8slab run` do, and it has a kubeconfig of its own."""
    (folder := lab.folder / name).mkdir(exist_ok=True)
    view = Lab(folder)
    view.environment = {**lab.environment, "K8SLAB_CLUSTER": name}
    view.run("kubeconfig", "--output", "kubeconfig")
    return view


def clone(lab: Lab, name: str, source: str = "lab/clean") -> Lab:
    lab.up("--from", source, "--name", name)
    assert name == "booted" or lab.maps_its_memory(name)
    return view_of(lab, name)


def addresses(cluster: Lab) -> list[str]:
    return [node["addresses"][0] for node in cluster.json("status")["nodes"]]


def write_object(cluster: Lab, name: str) -> None:
    cluster.kubectl("create", "configmap", name, "--namespace", "kube-node-lease")


def objects(cluster: Lab) -> list[str]:
    listing = cluster.kubectl("get", "configmaps", "-n", "kube-node-lease", "-o", "jsonpath={.items[*].metadata.name}")
    return [name for name in listing.split() if name != "kube-root-ca.crt"]


def in_a_pod(cluster: Lab, script: str) -> str:
    return cluster.try_kubectl("exec", cluster.hello_pod(NODES[1])["metadata"]["name"], "--", "sh", "-c", script).stdout


def greeting(cluster: Lab) -> str:
    url = "http://hello.default.svc.cluster.local/"
    return cluster.try_kubectl("exec", "client", "--", "wget", "-qO-", "-T", "30", url).stdout.strip()


def reaches(cluster: Lab, address: str, port: int, node: str = "worker-0") -> bool:
    said = cluster.ssh(node, f"timeout 5 bash -c ': < /dev/tcp/{address}/{port}' && echo yes || echo no")
    return said == "yes"


def expect_traffic(cluster: Lab) -> None:
    cluster.expect_hello(NODES[1], "hello.default.svc.cluster.local", NODES[0])
    cluster.expect_hello(NODES[0], cluster.hello_pod(NODES[1])["status"]["podIP"] + ":8080", NODES[1])
    # From one node to the pod of the other, which a NAT of the hypervisor's would break.
    for address, node in zip(addresses(cluster), reversed(NODES)):
        wait_for(f"{node} to answer at {address}", lambda: node in fetch(address, 30080))
    wait_for("the hypervisor's DNS", lambda: "10.17.3.10" in in_a_pod(cluster, "nslookup lab-cp-0.lab.internal"))
    if not UPSTREAM:
        assert "cloud.debian.org" in in_a_pod(cluster, "wget -qO- -T 20 http://10.17.3.1:8080/"), "the mirror"


def restarts(cluster: Lab) -> dict[str, Any]:
    pods = json.loads(cluster.kubectl("get", "pods", "-o", "json"))["items"]
    return {pod["metadata"]["uid"]: pod["status"]["containerStatuses"][0]["restartCount"] for pod in pods}


def clone_beside_the_original(lab: Lab) -> None:
    write_object(lab, "after-the-save")
    beside = clone(lab, "beside")
    used = sum(path.stat().st_blocks * 512 for path in libvirt.POOL.glob("beside-*"))
    print(f"a new clone takes {used / 1e6:.1f} MB")
    assert used < 200e6
    expect_right_clock(beside, "cp-0", margin_seconds=3)
    assert "crng reseeded due to virtual machine fork" in beside.ssh("worker-0", "sudo dmesg")
    assert (beside.ready_nodes(), restarts(beside), objects(beside)) == (NODES, restarts(lab), ["saved"])
    expect_traffic(beside)
    assert not reaches(lab, addresses(beside)[0], 30080)
    lab.expect_hello(NODES[1], "hello.default.svc.cluster.local", NODES[0])
    beside.run("down")
    lab.run("down", "--keep-snapshots")


def change_it(lab: Lab, cluster: Lab) -> None:
    assert lab.plan("--name", "try") == []
    lab.write("{apiVersion: v1, kind: ConfigMap, metadata: {name: add-on, namespace: kube-node-lease}}", "more.yaml")
    changed = (lab.folder / "cluster.yaml").read_text().replace("worker,", "worker, labels: {tier: x},")
    lab.write(changed.replace("addons: [", "ttl: 1d\naddons: [{manifest: more.yaml}, "), "changed.yaml")
    lab.up("changed.yaml", "--name", "try")
    assert objects(cluster) == ["add-on", "saved"] and cluster.json("status")["expires"]
    assert cluster.nodes()[NODES[1]]["metadata"]["labels"]["tier"] == "x"
    lab.edit("cpus: 1", "cpus: 2", "changed.yaml")
    assert "keeps the machines" in lab.fails("up", "changed.yaml", "--name", "try")


def use_every_command(lab: Lab) -> None:
    cluster = clone(lab, "try")
    change_it(lab, cluster)
    archive = f"oci-archive:{cluster.folder}/app:example.test/app:1"
    run("skopeo", "--insecure-policy", "copy", "--src-tls-verify=false", BUSYBOX, archive)
    assert cluster.json("load", "app")["loaded"] == NODES
    with forwarding(cluster, "0:worker-0:30080") as (port,):
        assert "hello from" in fetch("127.0.0.1", port)
    cluster.run("logs")
    with tarfile.open(cluster.folder / "try-logs.tar.gz") as tar:
        assert b"kubelet" in tar.extractfile("try/nodes/lab-worker-0/journal.log").read()

    cluster.run("fault", "partition", "worker-0")
    assert not reaches(cluster, "10.17.3.10", 22)
    cluster.run("fault", "unplug", "worker-0")
    assert fetch(addresses(cluster)[1], 30080) == ""
    cluster.run("fault", "heal")
    expect_traffic(cluster)

    write_object(cluster, "later")
    cluster.run("snapshot", "save", "later")
    cluster.run("stop")
    second = clone(lab, "second", "try/later")
    assert objects(second) == ["later", "saved"], "it gets cluster.yaml, which lacks the add-on"
    expect_traffic(second)
    second.run("down")
    cluster.run("start")
    expect_traffic(cluster)
    write_object(cluster, "lost")
    cluster.run("snapshot", "restore", "later")
    assert objects(cluster) == ["add-on", "later", "saved"]
    cluster.run("down")


def travel(lab: Lab) -> None:
    print(lab.run("snapshot", "export", "clean"))
    lab.run("down")
    lab.run("images", "prune")
    assert libvirt.leftovers() == set() and not list(libvirt.POOL.iterdir())

    (folder := lab.folder / "runner").mkdir()
    runner = Lab(folder)
    with remote_hypervisors(folder):
        runner.environment["LIBVIRT_DEFAULT_URI"] = URIS[0]
        print(runner.run("snapshot", "import", lab.folder / "clean.k8slab"))
        command = [kubernetes_program("kubectl"), "get", "configmap", "saved", "-n", "kube-node-lease", "-o", "name"]
        result = runner.attempt("run", "--from", "lab/clean", "--name", "job-7", "--", *command)
        assert result.stdout == "configmap/saved\n" and "boots from" not in result.stderr, result.stderr
        runner.run("down", "lab")
        assert libvirt.everything(URIS[0]) == set()


def boot_from_the_disks(lab: Lab) -> None:
    repack(lab.folder / "clean.k8slab", newer := lab.folder / "newer", as_if_from_a_newer_qemu, with_new_digests=True)
    lab.run("snapshot", "import", newer)
    cluster = clone(lab, "booted")
    assert cluster.ssh("cp-0", "ls /run/saved-memory || echo gone") == "gone"
    assert cluster.ssh("cp-0", "cat written-last") == "whole"
    expect_traffic(cluster)
    cluster.run("down")
    lab.run("down", "lab")


def test_clones(lab: Lab) -> None:
    bring_up_from_the_cache(lab)
    write_object(lab, "saved")
    lab.ssh("cp-0", "sudo touch /run/saved-memory && echo whole > written-last")
    lab.run("snapshot", "save", "clean")
    for part in (clone_beside_the_original, use_every_command, travel, boot_from_the_disks):
        print(part.__name__)
        part(lab)
    assert libvirt.leftovers() == set()


def test_three_clones_at_once(lab: Lab) -> None:
    """Of one node, since an idle emulated control plane takes half a core, and a test host may have only two."""
    bring_up_from_the_cache(lab)
    lab.edit(", {role: worker, cpus: 1}", "")
    lab.up("--yes")
    write_object(lab, "saved")
    lab.kubectl("run", "client", "--image=busybox:1.37", "--command", "--", "sleep", "1d")
    wait_for("the client", lambda: greeting(lab) == f"hello from {NODES[0]}", 300)
    lab.run("snapshot", "save", "clean")
    lab.run("down", "--keep-snapshots")
    only_the_snapshot, names = libvirt.leftovers(), ["one", "two", "three"]
    with ThreadPoolExecutor() as pool:
        clones = list(pool.map(lambda name: clone(lab, name), names))
    for name, cluster in zip(names, clones):
        write_object(cluster, name)
    for name, cluster, other in zip(names, clones, clones[1:] + clones):
        assert sorted(objects(cluster)) == sorted([name, "saved"])
        wait_for("one pod to answer another", lambda: greeting(cluster) == f"hello from {NODES[0]}", 300)
        wait_for("its NodePort", lambda: NODES[0] in fetch(addresses(cluster)[0], 30080))
        assert reaches(cluster, "10.17.3.10", 30080, "cp-0")
        assert not reaches(cluster, addresses(other)[0], 30080, "cp-0")
    for cluster in clones:
        cluster.run("down")
    assert libvirt.leftovers() == only_the_snapshot
    assert [it["name"] for it in lab.json("snapshot", "list")] == ["clean"]
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_clone_of_several_control_planes(lab: Lab) -> None:
    """Two, since three emulated ones can be too much for two cores."""
    lab.write(
        f"""
        name: lab
        image: {IMAGE}
        disposable: true
        kubernetes: {{version: {KUBERNETES}, vipHolder: keepalived}}
        networks: [{{name: main, mode: isolated, cidr: 10.17.3.0/24}}]
        nodes: [{{role: control-plane, count: 2, cpus: 1}}]
        """
    )
    lab.up()
    lab.run("snapshot", "save", "clean")
    lab.run("down", "--keep-snapshots")
    cluster = clone(lab, "try")
    write_object(cluster, "before")
    assert len(cluster.ready_nodes()) == 2 and lab.plan("--name", "try") == []

    # The hypervisor loses its way to the node that it has chosen for the clone's VIP. etcd keeps its quorum.
    vip = cluster.json("status")["kubernetes"]["endpoint"].removeprefix("https://").removesuffix(":6443")
    mac = json.loads(run("ip", "--json", "neighbour", "show", vip))[0]["lladdr"]
    (chosen,) = [name for name in running_domains() if mac in libvirt.virsh("domiflist", name)]
    libvirt.virsh("domif-setlink", chosen, mac, "down")
    start, write = time.monotonic(), ("label", "--overwrite", "namespace", "default", "after=failover")
    wait_for("a write through the VIP", lambda: cluster.try_kubectl(*write).returncode == 0, 600)
    print(f"kubectl wrote again {time.monotonic() - start:.0f}s after {chosen} was cut off")
    cluster.run("down")
    lab.run("down")
    assert libvirt.leftovers() == set()
