"""`doctor --full` where something is wrong. The scenario `doctor` has a host that works."""

import io
import json
import tarfile
from typing import Any

from harness import libvirt
from harness.lab import Lab


def report_of(lab: Lab, *flags: str) -> tuple[Any, dict[str, bytes]]:
    result = lab.attempt("doctor", "--full", "--json", "--timeout", "0s", *flags)
    assert result.returncode == 1, result.stderr
    with tarfile.open(lab.folder / json.loads(result.stdout)["report"]) as tar:
        files = {member.name.removeprefix("k8slab-report/"): tar.extractfile(member).read() for member in tar}
    return json.loads(files.pop("report.json")), files


def test_cluster_that_never_boots_is_reported_and_removed_and_the_users_own_is_spared(lab: Lab) -> None:
    lab.write_small("networks: [{cidr: 10.17.3.0/24}]")
    lab.up_to_boot()
    before = libvirt.leftovers(), libvirt.definitions()
    report, files = report_of(lab)
    trial, clean_up = report["checks"][-2:]
    assert (trial["check"], trial["level"], clean_up["level"]) == ("cluster", "problem", "ok")
    assert "has not asked for a lease" in trial["detail"] and report["machine"]["kernel"] and report["version"]
    with tarfile.open(fileobj=io.BytesIO(files["logs.tar.gz"])) as logs:
        assert sum(name.endswith("/console.log") for name in logs.getnames()) == 2
    assert (libvirt.leftovers(), libvirt.definitions()) == before


def test_report_lacks_the_password_of_a_mirror(lab: Lab) -> None:
    lab.write_small('mirrors: {"https://dl.k8s.io": "http://me:hunter2@127.0.0.1:8080/nothing$${here}"}')
    report, files = report_of(lab, "--output", "bug.tgz")
    assert "404" in report["checks"][-2]["detail"]
    assert "hunter2" not in json.dumps(report) and files == {}


def test_host_with_a_problem_gets_a_report_and_no_cluster(lab: Lab) -> None:
    lab.write_small("libvirt: {accel: kvm}")
    report, _ = report_of(lab)
    assert [check["check"] for check in report["checks"] if check["level"] == "problem"] == ["KVM"]
    assert "cluster" not in [check["check"] for check in report["checks"]]
