"""The example for a storage operator, with its worker's settings on the one node; and `k8slab cp`."""

import json
import os
import shlex
import shutil

import yaml

from harness import libvirt
from harness.lab import IMAGE, Lab
from harness.programs import EXAMPLES, KUBERNETES, run


def expect_disks(lab: Lab) -> None:
    listing = json.loads(lab.ssh("cp-0", "lsblk --json --nodeps --exclude 7 --output PATH,SERIAL,FSTYPE,MOUNTPOINT"))
    disks = {disk["serial"]: disk for disk in listing["blockdevices"]}
    assert set(disks) == {"root", "fast", "slow", "data2"}, "the seed and the payload are out of sight"
    assert (disks["slow"]["path"], disks["slow"]["fstype"]) == ("/dev/sda", None)
    assert (disks["data2"]["fstype"], disks["data2"]["mountpoint"]) == ("ext3", "/mnt/old")
    for disk in lab.json("status")["nodes"][0]["disks"]:
        assert lab.ssh("cp-0", f"realpath {disk['path']}") == disks[disk["serial"]]["path"]


def expect_mounts(lab: Lab) -> None:
    lab.write("edited here", "files/live")
    assert lab.ssh("cp-0", "cat /src/live") == "edited here"
    assert "Read-only" in lab.attempt("ssh", "cp-0", "--", "sudo touch /src/new").stderr
    lab.ssh("cp-0", "echo from the node | sudo tee '/mnt/my results/report'")
    assert (lab.folder / "results/report").read_text() == "from the node\n"

    def as_root(command: str) -> str:
        return lab.attempt("ssh", "cp-0", "--", f"sudo sh -c {shlex.quote(command)}").stderr

    assert "Read-only" in as_root("mount -o remount,rw /src && touch /src/new")
    for command in ("chmod u+s report", "chmod g+s report", "mknod disk b 7 0"):
        assert "not permitted" in as_root(f"cd '/mnt/my results' && {command}")
    assert as_root("chown 77:77 '/mnt/my results/report'") == ""
    (written,) = (file.stat() for file in (lab.folder / "results").iterdir())
    assert (written.st_uid, written.st_gid, written.st_mode) == (os.getuid(), os.getgid(), 0o100644)


def expect_gates(lab: Lab) -> None:
    assert "mutatingadmissionpolicies" in lab.kubectl("get", "--raw", "/apis/admissionregistration.k8s.io/v1beta1")
    assert lab.ssh("cp-0", "pgrep -cf '^kube-.*feature-gates=MutatingAdmissionPolicy=true'") == "3"
    kubelet = json.loads(lab.kubectl("get", "--raw", "/api/v1/nodes/storage-cp-0/proxy/configz"))
    assert kubelet["kubeletconfig"]["featureGates"] == {"MutatingAdmissionPolicy": True}
    assert 'name="MutatingAdmissionPolicy",stage="BETA"} 1' in lab.ssh("cp-0", "curl -s localhost:10249/metrics")
    lab.kubectl("create", "secret", "generic", "audited")
    lab.run("cp", "cp-0:/var/log/audit/kubernetes.log", ".")
    assert '"name":"audited"' in (lab.folder / "kubernetes.log").read_text()


def copy_both_ways(lab: Lab) -> None:
    lab.write("#!/bin/sh\necho ran", "files/it's $a:b").chmod(0o755)
    lab.run("cp", "files", "cp-0:/opt/new/copy")
    assert lab.ssh("cp-0", "/opt/new/copy/it*") == "ran"
    lab.run("cp", "cp-0:/opt/new/copy/", "back/")
    run("diff", "-r", lab.folder / "files", lab.folder / "back/copy")
    lab.run("cp", "files/audit/.", "cp-0:")
    lab.run("cp", "cp-0:~/policy.yaml", "cp-0:/opt/renamed")
    assert "kind: Policy" in lab.ssh("cp-0", "cat /opt/renamed")
    lab.run("cp", "cp-0:/opt/new", "storage-cp-0:/opt/new/within")
    assert lab.ssh("cp-0", "ls -A /opt/new/within") == "copy"
    assert "there is no /none" in lab.fails("cp", "cp-0:/none", "none") and not (lab.folder / "none").exists()


def test_storage_operator(lab: Lab) -> None:
    shutil.copytree(EXAMPLES / "files", lab.folder / "files")
    (lab.folder / "results").mkdir()
    example = yaml.safe_load((EXAMPLES / "storage-operator.yaml").read_text())
    control_plane, worker = example["nodes"]
    worker["mounts"].append({"source": "results", "path": "/mnt/my results"})
    example["kubernetes"]["version"] = KUBERNETES
    lab.write(yaml.safe_dump(example | {"image": IMAGE, "disposable": True, "nodes": [worker | control_plane]}))
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    for part in (expect_disks, expect_mounts, expect_gates, copy_both_ways):
        print(part.__name__)
        part(lab)
    lab.run("down")
    assert libvirt.leftovers() == set()
