"""Real Talos from the Image Factory. No mirror can stand in for it."""

import pytest

from harness import libvirt
from harness.lab import UPSTREAM, Lab
from harness.programs import EXAMPLES, run, talosctl


@pytest.mark.skipif(not UPSTREAM, reason="needs the internet: set K8SLAB_UPSTREAM=1")
def test_talos(lab: Lab) -> None:
    lab.write(
        f"""
        name: talos
        distro: talos
        nodes: [{{role: control-plane, cpus: 2}}, {{role: worker, cpus: 1}}]
        addons: [{{manifest: {EXAMPLES}/files/hello.yaml}}]
        """
    )
    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    lab.run("talosconfig", "--output", "talosconfig")
    assert lab.ready_nodes() == ["talos-cp-0", "talos-worker-0"]
    assert "talos-cp-0" in run(talosctl(), "--talosconfig", lab.folder / "talosconfig", "etcd", "members")
    lab.expect_hello("talos-worker-0", "hello.default.svc.cluster.local", "talos-cp-0")
    assert lab.up()["changes"] == []
    lab.run("down")
    assert libvirt.everything() == set()
