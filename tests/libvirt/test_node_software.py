"""What the host makes of a runtime, of the user's builds, and of a release that it has not heard of."""

import json

from harness import libvirt
from harness.lab import Lab
from harness.programs import KUBERNETES, kubernetes_program, run
from harness.small_mirror import CATALOGUE, COMPONENTS, FILES, SmallMirror, push_image, tar_gz


def test_crio_comes_from_its_bundle_and_cannot_be_swapped(lab: Lab) -> None:
    lab.write_small("runtime: cri-o")
    lab.up_to_boot()
    members = run("bsdtar", "-tf", libvirt.POOL / "lab.payload.iso").split()
    assert [name for name in members if name.startswith("runtime/")] == ["runtime/crio"]
    lab.write_small()
    assert "runtime cri-o -> containerd" in lab.fails("plan")


def test_builds_are_locked_and_a_wrong_one_changes_nothing(lab: Lab, mirror: SmallMirror) -> None:
    mirror.publish("https://github.com/server.tar.gz", tar_gz({"kubernetes/server/bin/kubelet": b"mine"}))
    lab.write(f"name: lab\nkubernetes: {{version: {KUBERNETES}, from: '{FILES}/github.com/server.tar.gz'}}")
    assert f"{FILES}/github.com/server.tar.gz" in lab.json("lock")["digests"]

    (lab.folder / "source.tar.gz").write_bytes(tar_gz({"kubernetes/cmd/kubelet/kubelet.go": b""}))
    lab.write(f"name: lab\nkubernetes: {{version: {KUBERNETES}, from: source.tar.gz}}")
    error = lab.fails("up")
    assert "source.tar.gz holds no program" in error and "Nothing was changed" in error
    assert libvirt.leftovers() == set()


def test_a_newer_release_is_asked_for_its_images(lab: Lab, mirror: SmallMirror) -> None:
    """A real kubeadm, under the name of a release that is yet to come."""
    release, kubeadm = "1.98.0-rc.1", kubernetes_program("kubeadm")
    for name in ("kubeadm", "kubelet", "kubectl"):
        entry = CATALOGUE["programs"][name]
        content = kubeadm.read_bytes() if name == "kubeadm" else name.encode()
        mirror.publish(entry["url"].format(version=release, arch="amd64"), content, entry["checksums"])
    images = run(kubeadm, "config", "images", "list", "--kubernetes-version", release).split()
    assert len(images) == len(COMPONENTS) + 3
    for image in images:
        push_image(*image.split("/", 1)[1].split(":"))

    lab.write(f"name: lab\nkubernetes: {{version: {release}}}\nnodes: [{{role: control-plane, cpus: 1}}]")
    lab.up_to_boot()
    run("bsdtar", "-xf", libvirt.POOL / "lab.payload.iso", "-C", lab.folder, "images/control-plane/etcd.tar")
    index = run("tar", "-xOf", lab.folder / "images/control-plane/etcd.tar", "index.json")
    assert json.loads(index)["manifests"][0]["annotations"]["io.containerd.image.name"] in images
    assert {name for name in lab.json("lock")["digests"] if name.startswith("registry.k8s.io/")} == set(images)
