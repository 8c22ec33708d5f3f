"""The same files go through k8slab and through the real kubectl and Helm, to a real API server."""

import json
import os
from typing import Any, Iterator

import pytest
import yaml

from harness.addons import cluster_without_kubelets, definition, helm, write_addons
from harness.awkward_yaml import AwkwardYaml
from harness.control_plane import COREDNS
from harness.lab import Lab
from harness.small_mirror import SmallMirror

SEEDS = range(int(os.environ.get("SEEDS", 150)))
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: SPACE}\n"
TAKEN = {
    "exported.yaml": """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: exported, namespace: SPACE, uid: 11111111-2222-4333-8444-555555555555, resourceVersion: "9",
          creationTimestamp: "2026-01-01T00:00:00Z", managedFields: [{manager: other, operation: Update}]}
        data: {a: b, gone: null}
        """,
    "list.yaml": "{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: listed, namespace: SPACE}}]}",
    "stream.json": "\n".join(
        json.dumps({**yaml.safe_load(MAP % name), "data": {"v": "🚀\x85"}}, indent="\t") for name in ("one", "two")
    ),
    "saved.yaml": "\ufeff" + (MAP % "saved" + "data:\n  v: |\n    a\n\n    b\n").replace("\n", "\r\n"),
    "twice.yaml": MAP % "twice" + "data: {a: b}\n---\n" + MAP % "twice" + "data: {c: d}\nimmutable: !!bool 'false'",
}
REFUSED = {
    MAP % "a" + "data: {v: 1}": "cannot unmarshal number",
    MAP % "a" + "dtaa: {}": 'unknown field "dtaa"',
    MAP % "A_": "a lowercase RFC 1123 subdomain",
    (MAP % "a").replace("SPACE", "absent"): 'namespaces "absent" not found',
    (MAP % "a").replace("v1", "networking.k8s.io/v1beta1"): 'no matches for kind "ConfigMap"',
    (MAP % "a").replace("v1", "shop.test/v2"): 'no matches for kind "ConfigMap" in version "shop.test/v2"',
}


@pytest.fixture(scope="module", autouse=True)
def published(mirror: SmallMirror) -> None:
    mirror.publish_talos()
    mirror.publish_host_programs()


@pytest.fixture(autouse=True)
def cluster(lab: Lab) -> Iterator[None]:
    with cluster_without_kubelets(lab):
        for space in ("ours", "theirs"):
            lab.kubectl("create", "namespace", space)
            (lab.folder / space).mkdir()
        yield


def objects_in(lab: Lab, space: str, kinds: str) -> dict[str, Any]:
    items = json.loads(lab.kubectl("get", kinds, "-n", space, "-o", "json"))["items"]
    # As text, since Python takes 1 for true.
    return {it.pop("metadata")["name"]: json.dumps({**it, "status": None}, sort_keys=True) for it in items}


def apply_both_ways(lab: Lab, files: dict[str, str], kinds: str) -> dict[str, Any]:
    for space in ("ours", "theirs"):
        for earlier in (lab.folder / space).iterdir():
            earlier.unlink()
        for name, text in files.items():
            (lab.folder / space / name).write_bytes(text.replace("SPACE", space).encode())
    lab.kubectl("apply", "-f", lab.folder / "theirs")
    write_addons(lab, {"manifest": "ours"})
    lab.run("up", "--timeout", "1m")
    ours, theirs = objects_in(lab, "ours", kinds), objects_in(lab, "theirs", kinds)
    assert [(it, ours.get(it), theirs.get(it)) for it in ours | theirs if ours.get(it) != theirs.get(it)] == []
    return ours


def test_manifests_give_the_same_objects_or_the_same_refusal(lab: Lab) -> None:
    lab.kubectl("apply", "-f", lab.write(json.dumps(definition("Thing")), "thing.json"))
    lab.kubectl("wait", "--for=condition=Established", "crd/things.shop.test")
    head = "apiVersion: shop.test/v1\nkind: Thing\nmetadata: {name: seed-%d, namespace: SPACE}\nspec:\n"
    generated = "---\n".join(head % seed + AwkwardYaml(seed).map("  ") for seed in SEEDS)
    assert len(apply_both_ways(lab, TAKEN | {"generated.yaml": generated}, "things,configmaps")) == len(SEEDS) + 6

    # Server-side apply refuses a repeated name, so the object goes into that way of applying and out of it again.
    for names in ("AB", "AAB", "AAC", "C"):
        deployment: Any = json.loads(json.dumps({**COREDNS, "metadata": {"name": "own", "namespace": "SPACE"}}))
        container = deployment["spec"]["template"]["spec"]["containers"][0]
        container |= {"image": "a:1", "env": [{"name": name, "value": "v"} for name in names]}
        lab.kubectl("delete", "deployment", "own", "-n", "theirs", "--ignore-not-found")
        apply_both_ways(lab, {"own.json": json.dumps(deployment)}, "deployments")

    write_addons(lab, {"manifest": "ours"}, {"manifest": "bad.yaml"})
    lab.write("", "ours/own.json")
    for text, words in REFUSED.items():
        bad = lab.write("\n".join([MAP % "good" + "---", text]).replace("SPACE", "ours"), "bad.yaml")
        assert words in lab.try_kubectl("apply", "-f", bad).stderr
        said = " ".join(lab.fails("up", "--timeout", "10m").split())
        assert words in said and "bad.yaml:5: ConfigMap" in said and "gave up" not in said, said


def test_values_give_the_same_release(lab: Lab) -> None:
    (lab.folder / "echo/templates").mkdir(parents=True)
    lab.write("{apiVersion: v2, name: echo, version: 0.1.0}", "echo/Chart.yaml")
    template = "apiVersion: v1\nkind: Secret\nmetadata: {name: echo}\ndata:\n{{- range $key, $value := .Values }}\n"
    lab.write(template + "  {{ $key }}: {{ toJson $value | b64enc }}\n{{- end }}", "echo/templates/echo.yaml")
    files = ["first.yaml", "second.yaml"]
    for offset, name in enumerate(files):
        lab.write("".join(f"seed-{it}:\n{AwkwardYaml(2 * it + offset).map('  ')}" for it in SEEDS), name)
    given = [f"--values={name}" for name in files]
    helm("install", "echo", "echo", *given, "-n", "theirs", "--wait", "--kubeconfig=kubeconfig", cwd=lab.folder)
    write_addons(lab, {"chart": "echo", "namespace": "ours", "values": files})
    lab.run("up")
    ours, theirs = (json.loads(objects_in(lab, it, "secrets")["echo"])["data"] for it in ("ours", "theirs"))
    assert len(ours) == len(SEEDS) and ours == theirs
