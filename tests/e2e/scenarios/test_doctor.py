"""`doctor --full` on a host that works."""

import json
import tarfile

from harness import libvirt
from harness.lab import IMAGE, UPSTREAM, Lab
from harness.programs import KUBERNETES


def test_doctor(lab: Lab) -> None:
    if not UPSTREAM:
        lab.write(f"name: lab\nimage: {IMAGE}\nkubernetes: {{version: {KUBERNETES}}}")
    print(lab.run("doctor", "--full", stderr=None))
    with tarfile.open(lab.folder / "k8slab-report.tar.gz") as archive:
        assert archive.getnames() == ["k8slab-report/report.json"]
        report = json.load(archive.extractfile("k8slab-report/report.json"))
    assert [(check["check"], check["level"]) for check in report["checks"][-5:]] == [
        (name, "ok") for name in ("cluster", "pod network", "Service", "DNS", "clean-up")
    ]
    assert libvirt.leftovers() == set()
