"""`run`, `gc`, `logs`, the reports and `doctor`. Where a cluster must be Ready, the Talos stand-in plays its nodes."""

import json
import os
import shutil
import signal
import tarfile
from pathlib import Path
from typing import Iterator
from xml.etree import ElementTree

import pytest
import yaml

from harness import libvirt
from harness.addons import TALOS, cluster_without_kubelets, definition
from harness.lab import Lab, kill_at
from harness.libvirt import virsh
from harness.programs import K8SLAB, run, wait_for
from harness.small_mirror import CONSOLE_TEXT, halting_disk
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in

WAITS = ("sh", "-c", "echo started >&2; exec sleep 600")


@pytest.fixture
def talos(lab: Lab) -> Iterator[None]:
    (lab.folder / "talos.img").write_bytes(halting_disk())
    lab.write("name: lab\ndistro: talos\nimage: talos.img\nnodes: [{role: control-plane, memory: 1GiB}]")
    with talos_stand_in(TalosCluster()):
        yield


def files_in(archive: Path) -> dict[str, bytes]:
    with tarfile.open(archive) as tar:
        return {member.name.removeprefix("lab/"): tar.extractfile(member).read() for member in tar}


def cases_in(report: Path) -> dict[str, str]:
    return {case.get("name"): case.findtext("failure") for case in ElementTree.parse(report).iter("testcase")}


def removed(lab: Lab, *flags: str) -> dict[str, str]:
    return {item["name"]: item["reason"] for item in lab.json("gc", *flags)["removed"]}


def test_run_gives_the_command_a_cluster_and_its_own_stdout(lab: Lab, talos: None) -> None:
    script = 'echo "$K8SLAB_CLUSTER" "$1"; grep -c client-key-data "$KUBECONFIG"'
    assert lab.run("run", "--junit", "report.xml", "--", "sh", "-c", script, "sh", "[a, b]") == "lab [a, b]\n1\n"
    cases = cases_in(lab.folder / "report.xml")
    assert list(cases)[:2] + list(cases)[-2:] == ["check", "download", "command", "down"] and not any(cases.values())
    assert libvirt.leftovers() == set() and not list(lab.folder.glob("*.tar.gz"))


def test_commands_inside_a_run_mean_its_cluster_and_leave_it_the_runs(lab: Lab, talos: None) -> None:
    script = f"{K8SLAB} up > /dev/null && virsh list --name && kill -9 $PPID"
    assert lab.attempt("run", "--name", "job", "--", "sh", "-c", script).stdout.split() == ["job-cp-0"]
    assert removed(lab) == {"job": "the `k8slab run` that made it was killed"}


def test_gc_spares_a_folder_that_it_cannot_read(lab: Lab) -> None:
    (folder := lab.folder / "k8slab/state/clusters/far").mkdir(parents=True)
    (folder / "cluster.json").write_text('{"version": 99}')
    assert "Upgrade k8slab" in lab.fails("gc") and folder.exists()


def test_run_of_a_failing_command_collects_logs_and_exits_with_its_code(lab: Lab, talos: None) -> None:
    lab.fails("run", "--logs", "out/logs.tgz", "--junit", "report.xml", "--", "sh", "-c", "exit 7", code=7)
    assert b"system/etcd line 99" in files_in(lab.folder / "out/logs.tgz")["nodes/lab-cp-0/services/etcd.log"]
    assert 'message="sh exited with code 7"' in (lab.folder / "report.xml").read_text()
    assert libvirt.leftovers() == set()


def test_kept_cluster_is_spared_by_gc_and_by_the_next_run(lab: Lab, talos: None) -> None:
    assert "lab is kept" in lab.fails("run", "--keep-on-failure", "--", "false")
    assert removed(lab) == {}
    assert "`run` would take it down" in lab.fails("run", "--", "true")
    assert virsh("list", "--name") == "lab-cp-0"


def test_terminated_run_leaves_logs_and_a_report_and_no_cluster(lab: Lab, talos: None) -> None:
    with lab.start("run", "--junit", "report.xml", "--", *WAITS) as job:
        next(line for line in job.stderr if line == "started\n")
        assert removed(lab) == {}
        job.send_signal(signal.SIGTERM)
        job.stderr.read()
    assert (job.returncode, libvirt.leftovers()) == (130, set())
    assert files_in(lab.folder / "lab-logs.tar.gz")["command.log"] == b"started\n"
    assert 'message="sh was cancelled"' in (lab.folder / "report.xml").read_text()


def test_a_command_is_ended_at_its_deadline(lab: Lab, talos: None) -> None:
    said = lab.fails("run", "--deadline", "2s", "--junit", "report.xml", "--", "sleep", "600", code=124)
    assert "sleep was ended at its deadline" in said and libvirt.leftovers() == set()
    assert "deadline" in (lab.folder / "report.xml").read_text() and (lab.folder / "lab-logs.tar.gz").exists()


def test_all_of_a_commands_output_is_passed_on_whatever_it_leaves_running(lab: Lab, talos: None) -> None:
    said = lab.run("run", "--", "sh", "-c", "sleep 600 & echo $! > pid; seq 900000")
    os.kill(int((lab.folder / "pid").read_text()), signal.SIGTERM)
    assert said == run("seq", 900000)


def test_logs_have_every_kind_of_object_and_no_value_of_a_secret(lab: Lab) -> None:
    (lab.folder / "talos.img").write_bytes(halting_disk())
    with cluster_without_kubelets(lab, TALOS + "image: talos.img"):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"a": 'tell"tale'}}
        thing = {"apiVersion": "shop.test/v1", "kind": "Thing", "metadata": {"name": "mine"}, "says": 'tell"tale'}
        event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "a"}, "message": "again", "count": 7}
        lab.kubectl("apply", "-f", lab.write(yaml.dump_all([secret, definition("Thing")]), "first.yaml"))
        lab.kubectl("wait", "--for=condition=Established", "crd/things.shop.test")
        rest = lab.write(yaml.dump_all([thing, event | {"involvedObject": {"namespace": "default"}}]), "rest.yaml")
        wait_for("the new kind", lambda: lab.try_kubectl("apply", "-f", rest).returncode == 0)
        lab.run("logs")
    files = files_in(lab.folder / "lab-logs.tar.gz")
    assert json.loads(files["kubernetes/objects/things.shop.test.json"])[0]["says"] == "(secret)"
    assert [it["data"] for it in json.loads(files["kubernetes/objects/secrets.json"])] == [{"a": "(secret)"}]
    assert b"again (7 times since" in files["kubernetes/events.txt"]
    assert "kubernetes/objects/deployments.apps.json" in files
    assert [name for name, content in files.items() if b"tale" in content or b"dGVsbCJ0YWxl" in content] == []


def test_run_whose_cluster_never_boots_leaves_logs_and_a_report(lab: Lab) -> None:
    lab.write_small()
    assert "no program frobnicate" in lab.fails("run", "--", "frobnicate", code=2)
    result = lab.attempt("run", "--json", "--timeout", "0s", "--junit", "report.xml", "--", "true")
    events = [json.loads(line) for line in result.stderr.splitlines()]
    assert (result.returncode, events[-1]["event"]) == (1, "error") and "--keep-on-failure" in events[-1]["hint"]
    assert [event["name"] for event in events if event["event"] == "phase" and not event["ok"]] == ["boot"]
    assert "has not asked for a lease" in cases_in(lab.folder / "report.xml")["boot"]
    assert "nodes/lab-cp-0/domain.xml" in files_in(lab.folder / "lab-logs.tar.gz")
    assert libvirt.leftovers() == set()


def test_logs_of_a_half_built_cluster_hold_no_secret(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    console = libvirt.POOL / "lab-cp-0.console.log"
    wait_for("the console", lambda: CONSOLE_TEXT in console.read_text())
    virsh("destroy", "lab-cp-0")
    with console.open("a") as log:
        log.write(run("bsdtar", "-xOf", libvirt.POOL / "lab-cp-0.seed.iso", "user-data"))
        log.write((lab.folder / "k8slab/state/clusters/lab/secrets.json").read_text())
    lab.run("logs", "--output", "logs.tgz", "--timeout", "1s")
    files = files_in(lab.folder / "logs.tgz")
    assert {"k8slab.log", "networks/default/lab-main.xml", "nodes/lab-cp-0/domain.xml"} < set(files)
    assert b"lab-cp-0: it is stopped" in files["missing.txt"]
    assert b"kind: InitConfiguration" in files["nodes/lab-cp-0/console.log"]
    everything = b"".join(files.values())
    assert [secret for secret in (*lab.secrets(), b"PRIVATE KEY", b"LS0tLS1CRUdJTi") if secret in everything] == []


def test_gc_removes_expired_clusters_and_killed_runs_from_metadata_alone(lab: Lab) -> None:
    lab.write_small('vars: {ttl: 1d}\nttl: "${ttl}"')
    lab.up_to_boot("--name", "young")
    lab.up_to_boot("--name", "renewed", "--var", "ttl=0s")
    lab.up_to_boot("--name", "renewed")
    others = libvirt.leftovers()
    lab.up_to_boot("--name", "old", "--var", "ttl=0s")
    kill_at(lab.start("run", "--json", "--timeout", "0s", "--name", "killed", "--", "true"), "upload")
    shutil.rmtree(lab.folder / "k8slab/state")

    found = removed(lab, "--dry-run")
    assert {name for name in found if not name.startswith("k8slab-")} == {"old", "killed"}
    assert "expired" in found["old"] and "was killed" in found["killed"]
    assert "domain old-cp-0" in libvirt.everything()
    lab.run("gc")
    assert libvirt.leftovers() == others


def test_gc_spares_disks_whose_domain_was_undefined_by_hand(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    virsh("destroy", "lab-cp-0")
    virsh("undefine", "lab-cp-0")
    assert removed(lab) == {}
    virsh("vol-delete", "--pool", "default", "lab-cp-0.qcow2")
    assert removed(lab) == {"lab": "it has neither machines nor disks"}
    assert libvirt.leftovers() == set()


def fixes(lab: Lab, *flags: str) -> dict[str, str]:
    checks = json.loads(lab.attempt("doctor", "--json", *flags).stdout)["checks"]
    return {check["check"]: check["fix"] for check in checks if check["level"] != "ok"}


def test_doctor_prints_commands_that_work(lab: Lab) -> None:
    lab.write_small("networks: [{mode: route, cidr: 10.17.3.0/24}]")
    lab.up_to_boot()
    assert "ip route add 10.17.3.0/24 via" in lab.run("doctor")
    assert set(fixes(lab)) == {"KVM", "return route"}

    run("sysctl", "-qw", "net.ipv4.ip_forward=0")
    run("sh", "-c", fixes(lab)["forwarding"].replace("sudo ", ""))
    assert set(fixes(lab)) == {"KVM", "return route"}


def test_doctor_finds_what_would_stop_up(lab: Lab) -> None:
    lab.folder.chmod(0o700)
    virsh("pool-define-as", "private", "dir", "--target", lab.folder / "pool")
    lab.write_small("libvirt: {pool: private}", "memory: 900TiB")
    found = fixes(lab)
    assert found["pool"].startswith(f"sudo setfacl -m u:libvirt-qemu:x {lab.folder} ") and "memory" in found
    assert "systemctl start libvirtd" in fixes(lab, "--connect", f"qemu:///system?socket={lab.folder}/none")["libvirt"]
    assert lab.attempt("doctor").returncode == 1
