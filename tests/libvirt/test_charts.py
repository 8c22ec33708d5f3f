"""Charts and kustomizations with the real helm, kustomize and registry, and a real API server that has no nodes."""

import json
import os
import shutil
import signal
from pathlib import Path
from typing import Any, Iterator

import pytest
import yaml

from harness import libvirt
from harness.addons import cluster_without_kubelets, helm, write_addons
from harness.control_plane import COREDNS
from harness.lab import Lab
from harness.programs import EXAMPLES, run, wait_for
from harness.small_mirror import FILES, SmallMirror, push_image

# No pod runs here, so this leaves out the hook's job and the web server's replica.
NO_PODS = {"migration": "", "replicas": 0}
HOOK = """
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-{{ .Release.Revision }}
  namespace: default
  labels: {twice: a, twice: b}
  annotations: {helm.sh/hook: "post-install,post-upgrade"}
"""
CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.shop.test}
spec:
  group: shop.test
  scope: Cluster
  names: {plural: carts, kind: Cart}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""


@pytest.fixture(scope="module", autouse=True)
def published(mirror: SmallMirror) -> None:
    """Version 0.1.0 of the example's chart, in a repository and in the registry."""
    mirror.publish_talos()
    mirror.publish_host_programs()
    helm("package", EXAMPLES / "files/shop", "--destination", repository := mirror.folder / "github.com/charts")
    helm("repo", "index", repository)
    helm("push", repository / "shop-0.1.0.tgz", "oci://127.0.0.1:5000/charts", "--plain-http")
    push_image("library/operand", "1.0")


@pytest.fixture
def chart(lab: Lab) -> Path:
    return Path(shutil.copytree(EXAMPLES / "files/shop", lab.folder / "shop"))


@pytest.fixture
def cluster(lab: Lab) -> Iterator[None]:
    with cluster_without_kubelets(lab):
        yield


def on_release(lab: Lab, *words: object) -> Any:
    return json.loads(helm(*words, "-n", "shop", "-ojson", "--kubeconfig", lab.folder / "kubeconfig"))


def history(lab: Lab) -> list[str]:
    return [revision["status"] for revision in on_release(lab, "history", "shop")]


def everything(lab: Lab) -> set[str]:
    return set(lab.kubectl("get", "ns,crd,deploy,svc,cm,secret,job", "-A", "-o", "name").split())


@pytest.mark.usefixtures("cluster")
def test_chart_is_a_release_that_is_upgraded_and_leaves_nothing(lab: Lab, chart: Path) -> None:
    before = everything(lab)
    (chart / "templates/hook.yaml").write_text(HOOK)
    (chart / "crds").mkdir()
    (chart / "crds/cart.yaml").write_text(CRD)
    (lab.folder / "values.yaml").write_bytes(b"\xef\xbb\xbfgreeting: ${cluster.name}\r\nlist: [a]\r\n")
    addon = {"chart": "shop", "namespace": "shop", "values": [NO_PODS, "values.yaml", {"list": ["secret-word"]}]}
    write_addons(lab, addon)
    lab.environment |= {"HELM_KUBEAPISERVER": "https://127.0.0.1:1", "HELM_DRIVER": "configmap"}
    assert lab.plan() == ["apply chart shop/shop"]
    behind_a_proxy = Lab(lab.folder)
    behind_a_proxy.environment = lab.environment | {"https_proxy": "http://127.0.0.1:1", "no_proxy": "127.0.0.1"}
    said = behind_a_proxy.attempt("up", "--verbose")
    assert said.returncode == 0 and "secret-word" not in said.stdout + said.stderr, said.stderr
    assert on_release(lab, "get", "values", "shop") == {**NO_PODS, "greeting": "lab", "list": ["secret-word"]}
    assert "configmap/hook-1" in everything(lab) and lab.plan() == []

    # As when a node is added: the add-on is applied again, and has not changed.
    journal = lab.folder / "k8slab/state/clusters/lab/journal.json"
    journal.write_text(journal.read_text().replace('"applied"', '"forgotten"'))
    assert lab.plan() == ["apply chart shop/shop"]
    lab.run("up")
    assert history(lab) == ["deployed"]

    # An edit by hand gives way to the file.
    lab.kubectl("scale", "-n", "shop", "deployment/shop", "--replicas=2")
    write_addons(lab, addon | {"values": NO_PODS})
    lab.run("up")
    assert (history(lab), on_release(lab, "get", "values", "shop")) == (["superseded", "deployed"], NO_PODS)

    write_addons(lab)
    assert lab.json("plan")["changes"][0]["destroysData"]
    lab.run("up", "--yes")
    assert everything(lab) == before and lab.plan() == []
    assert not {".cache", ".config", ".local"} & {path.name for path in lab.folder.iterdir()}


@pytest.mark.usefixtures("cluster", "chart")
def test_add_on_that_lost_a_workload_is_not_ready_until_up_has_applied_it_again(lab: Lab) -> None:
    lab.write(json.dumps({**COREDNS, "metadata": {"name": "own", "namespace": "default"}}), "own.yaml")
    write_addons(lab, {"chart": "shop", "namespace": "shop", "values": NO_PODS}, {"manifest": "own.yaml"})
    lab.run("up")
    whole = lab.kubectl("get", "deployments", "-A", "-o", "name")
    for space, name, step in (("shop", "shop", "apply chart shop/shop"), ("default", "own", "apply add-on own.yaml")):
        lab.kubectl("delete", "-n", space, "deployment", name)
        for command in ("start", "wait"):
            assert f"its workload {name} is gone" in lab.fails(command, "--timeout", "2s")
        assert lab.plan() == [step]
        lab.run("up")
        assert lab.kubectl("get", "deployments", "-A", "-o", "name") == whole and lab.plan() == []


@pytest.mark.usefixtures("cluster")
def test_failures_name_the_workload_and_the_next_up_goes_on(lab: Lab, chart: Path) -> None:
    addon = {"chart": "shop", "namespace": "shop"}
    write_addons(lab, addon)
    command = lab.start("up")
    wait_for("the hook", lambda: "job.batch/shop-migrate" in everything(lab))
    for child in Path(f"/proc/{command.pid}/task").glob("*/children"):
        for number in child.read_text().split():
            os.kill(int(number), signal.SIGKILL)
    command.communicate()
    assert history(lab) == ["pending-install"]
    assert "the hook Job shop-migrate did not succeed" in lab.fails("up", "--timeout", "3s")
    assert history(lab) == ["failed"]

    (chart / "templates/hook.yaml").write_text(HOOK.replace(",post-upgrade", ""))
    template = chart / "templates/shop.yaml"
    template.write_text(template.read_text().replace("terminationGracePeriodSeconds: 1", "serviceAccountName: absent"))
    write_addons(lab, addon | {"values": {"migration": ""}})
    error = wait_for("an event", lambda: "event of" in (said := lab.fails("up", "--timeout", "3s")) and said)
    assert "Deployment shop" in error and 'serviceaccount "absent" not found' in error
    assert "configmap/hook-1" in everything(lab)

    write_addons(lab, addon | {"values": NO_PODS})
    lab.run("up")
    assert history(lab)[-1] == "deployed"


@pytest.mark.usefixtures("cluster", "chart")
def test_kustomization_follows_its_base_and_keeps_a_namespace_that_a_chart_made(lab: Lab) -> None:
    for folder in ("base", "overlay"):
        (lab.folder / folder).mkdir()
    lab.write("configMapGenerator: [{name: motd, files: [motd]}]", "base/kustomization.yaml")
    lab.write("one", "base/motd")
    lab.write("resources: [../base]\nnamespace: shop", "overlay/kustomization.yaml")
    write_addons(lab, {"chart": "shop", "namespace": "shop", "values": NO_PODS}, {"kustomization": "overlay"})
    lab.run("up")
    lab.write("two", "base/motd")
    write_addons(lab, {"kustomization": "overlay"})
    assert lab.plan() == ["remove chart shop/shop", "apply add-on overlay"]
    lab.run("up", "--yes")
    assert lab.kubectl("get", "configmaps", "-n", "shop", "-o", "jsonpath={.items[*].data.motd}") == "two"


@pytest.mark.usefixtures("cluster")
def test_chart_that_helm_takes_is_installed_and_removed(lab: Lab, chart: Path) -> None:
    """It ignores its own .helmignore, holds its namespace, and has a workload that only its user moves on."""
    before = everything(lab)
    lab.write(".helmignore\ntemplates/old/*\n", "shop/.helmignore")
    (chart / "templates/old").mkdir()
    lab.write('{{ fail "a draft was rendered" }}', "shop/templates/old/draft.yaml")
    lab.write("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", "shop/templates/space.yaml")
    spec = {**COREDNS["spec"], "replicas": 1, "updateStrategy": {"type": "OnDelete"}}
    vault = {**COREDNS, "kind": "StatefulSet", "metadata": {"name": "vault"}, "spec": spec}
    lab.write(yaml.safe_dump(vault), "shop/templates/vault.yaml")
    write_addons(lab, {"chart": "shop", "namespace": "shop", "values": NO_PODS})
    assert lab.json("plan")["images"] == {"chart shop/shop": ["a", "busybox:1.37"]}
    lab.run("up", "--timeout", "1m")
    write_addons(lab)
    lab.run("up", "--yes")
    assert everything(lab) == before


def test_lock_file_and_bundle_cover_charts_their_dependencies_and_images(lab: Lab, mirror: SmallMirror) -> None:
    (lab.folder / "umbrella").mkdir()
    dependency = {"name": "shop", "repository": "https://github.com/charts", "version": "~0.1"}
    umbrella = {"apiVersion": "v2", "name": "all", "version": "1.0.0", "dependencies": [dependency]}
    lab.write(json.dumps(umbrella), "umbrella/Chart.yaml")
    lab.write(json.dumps({"dependencies": [dependency | {"version": "0.1.0"}]}), "umbrella/Chart.lock")
    addons = [
        {"chart": "umbrella", "images": "operand:1.0"},
        {"chart": "oci://ghcr.io/charts/shop", "version": "0.1.0"},
        {"chart": "https://github.com/charts/shop-0.1.0.tgz", "name": "archive"},
        {"kustomization": str(EXAMPLES / "files/visitor")},
    ]
    lab.write_small(yaml.safe_dump({"addons": addons}))
    lab.up_to_boot("--lock")
    lab.run("down")
    assert {
        "https://github.com/charts/shop:0.1.0",
        "ghcr.io/charts/shop:0.1.0",
        "docker.io/library/busybox:1.37",
        "docker.io/library/operand:1.0",
    } < set(json.loads((lab.folder / "k8slab.lock").read_text())["files"]["cluster.yaml"]["digests"])
    assert {path.name for path in (lab.folder / "umbrella").iterdir()} == {"Chart.yaml", "Chart.lock"}

    lab.run("bundle", "save")
    run("rm", "-r", lab.folder / "k8slab", lab.folder / "k8slab.lock")
    lab.run("bundle", "load", "lab.bundle")
    before = mirror.request_count()
    lab.up_to_boot()
    assert mirror.request_count() == before


@pytest.mark.usefixtures("chart")
def test_bad_input_is_refused_before_anything_is_made(lab: Lab) -> None:
    (lab.folder / "broken").mkdir()
    lab.write("resources: [absent.yaml]", "broken/kustomization.yaml")
    lab.write("a: [", "broken/app.yaml")
    published = {"chart": "shop", "repository": f"{FILES}/github.com/charts", "version": "0.1.0"}
    for addon, code, cause in [
        ({"kustomization": "broken"}, 2, "absent.yaml"),
        ({"chart": "shop", "values": {"replicas": "a: b"}}, 2, "shop/templates/shop.yaml"),
        (published | {"version": "0.2.0"}, 1, "Its newest are 0.1.0"),
        (published | {"chart": "shops"}, 1, 'Did you mean "shop"?'),
        ({"chart": "oci://ghcr.io/charts/shop:0.2.0"}, 1, "manifests/0.2.0: HTTP 404"),
    ]:
        write_addons(lab, addon)
        assert cause in lab.fails("up", code=code) and cause in lab.fails("plan", code=code)
    assert libvirt.everything() == set()
    write_addons(lab, {"manifest": "broken/app.yaml"})
    assert "broken/app.yaml:1:" in lab.fails("validate", code=2)
