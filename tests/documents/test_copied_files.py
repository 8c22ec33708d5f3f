"""Patches and cloud-config as people copy them from elsewhere. Real kubeadm and cloud-init are the judges."""

import json
from pathlib import Path
from typing import Any, Iterator

import pytest
import yaml

from harness.lab import Lab
from harness.programs import KUBERNETES, PROJECT, attempt, kubernetes_program, run, tool_folder, with_environment


def kubeadm_documents(lab: Lab, patches: str, version: str = KUBERNETES) -> dict[str, Any]:
    lab.write(f"name: lab\nkubernetes:\n  version: {version}\n  featureGates: {{KubeletTracing: true}}\n{patches}")
    lab.run("render", "--out", "out")
    text = (lab.folder / "out/lab-cp-0/kubeadm.yaml").read_text()
    checked = lab.write(text.replace(f"v{version}", f"v{KUBERNETES}"), "checked.yaml")
    run(kubernetes_program("kubeadm"), "config", "validate", "--config", checked)
    return {document["kind"]: document for document in yaml.safe_load_all(text)}


@pytest.mark.parametrize("version", [KUBERNETES, "1.30.3"])
@pytest.mark.parametrize(
    "flags", ["{v: 3, feature-gates: A=true}", "[{name: v, value: 3}, {name: feature-gates, value: A=true}]"]
)
def test_flags_and_formats_are_converted(lab: Lab, version: str, flags: str) -> None:
    patches = f"""  patches:
    - {{apiVersion: kubeadm.k8s.io/v1beta3, kind: ClusterConfiguration, apiServer: {{extraArgs: {flags}}}}}
    - |
      apiVersion: kubeadm.k8s.io/v1beta4
      kind: InitConfiguration
      nodeRegistration: {{kubeletExtraArgs: {flags}}}
      ---
      KIND: KubeletConfiguration
      APIVERSION: kubelet.config.k8s.io/v1beta1
      maxPods: 50
    """
    documents = kubeadm_documents(lab, patches, version)

    def as_map(given: Any) -> Any:
        return given if version == "1.30.3" else {flag["name"]: flag["value"] for flag in given}

    api = as_map(documents["ClusterConfiguration"]["apiServer"]["extraArgs"])
    assert (api["v"], api["feature-gates"]) == ("3", "KubeletTracing=true,A=true")
    assert set(as_map(documents["InitConfiguration"]["nodeRegistration"]["kubeletExtraArgs"])) >= {"node-ip", "v"}
    assert documents["KubeletConfiguration"]["maxPods"] == 50
    assert not {"KIND", "APIVERSION"} & set(documents["KubeletConfiguration"])


@pytest.mark.parametrize(
    "patch, problem",
    [
        ("kind: KubeletConfiguration\nmaxPod: 50", '"maxPod" is no field; did you mean "maxPods"?'),
        ("kind: ClusterConfiguration\napiServer: {certSans: [a]}", 'did you mean "certSANs"?'),
        ("kind: ClusterConfiguration\napiServer: {timeoutForControlPlane: 9m}", "under `timeouts`"),
        ("kind: InitConfiguration\nnodeRegistration: {kubeletExtraArgs: [--v=3]}", "expected a map of flags"),
        ("kind: JoinConfiguration\nzebra: 1", '"zebra" is no field'),
    ],
)
def test_mistakes_in_a_patch_are_refused_by_line(lab: Lab, patch: str, problem: str) -> None:
    block = patch.replace("\n", "\n    ")
    lab.write(f"name: lab\nkubernetes:\n  version: {KUBERNETES}\n  patches: |\n    {block}\n")
    assert "cluster.yaml:6:" in (error := lab.fails("validate", code=2)) and problem in error


def test_the_file_on_the_page_about_kind_is_valid(lab: Lab) -> None:
    lab.write((PROJECT / "docs/kind.md").read_text().split("```yaml")[2].split("```")[0])
    assert [node["role"] for node in lab.json("validate")["nodes"]] == ["control-plane", "worker"]


def each_field(fields: list[Any]) -> Iterator[Any]:
    for field in fields:
        if isinstance(field, str):
            yield {field: None}
            continue
        ((name, inner),) = field.items()
        for tree in each_field(inner):
            yield {name: [tree] if name in ("bootstrapTokens", "extraVolumes") else tree}


@pytest.mark.parametrize("kind", ["InitConfiguration", "JoinConfiguration", "ClusterConfiguration"])
def test_kubeadm_knows_the_fields_that_k8slab_knows(lab: Lab, kind: str) -> None:
    table = yaml.safe_load((PROJECT / "cluster/kubeadm_fields.yaml").read_text())
    unknown = set()
    for tree in each_field(table[kind]):
        config = lab.write(json.dumps({"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": kind, **tree}), "one.yaml")
        said = attempt(kubernetes_program("kubeadm"), "config", "validate", "--config", config).stderr
        if "unknown field" in said:
            unknown.add("/" + said.split("unknown field ")[1].split('"')[1].strip("\\").replace(".", "/"))
    assert unknown <= set(table["v1beta3"]) and bool(unknown) == (kind != "InitConfiguration")


def as_cloud_init_reads_it(lab: Lab, cluster: str) -> Any:
    lab.write(cluster)
    lab.run("render", "--out", "out")
    environment = with_environment(PYTHONPATH=tool_folder("cloud-init") / "usr/lib/python3/dist-packages")
    judge = Path(__file__).parent / "read_user_data.py"
    return json.loads(run("/usr/bin/python3", "-B", judge, "out/lab-cp-0/user-data", cwd=lab.folder, env=environment))


def test_binary_content(lab: Lab) -> None:
    read = as_cloud_init_reads_it(lab, "name: lab\ncloudInit: {write_files: [{path: /a, content: !!binary aGk=}]}")
    assert read["config"]["write_files"][-1] == {"path": "/a", "content": "b'hi'"}


def test_namesake_of_the_ssh_user_keeps_both_sets_of_settings(lab: Lab) -> None:
    entry = "{name: dev, shell: /bin/sh, groups: [adm], ssh-authorized-keys: mine, sudo: ALL=(ALL) ALL}"
    users = as_cloud_init_reads_it(lab, f"name: lab\nssh: {{user: dev}}\ncloudInit: {{users: [{entry}]}}")["users"]
    dev = users.pop("dev")
    assert (dev["shell"], dev["groups"], dev["sudo"][-1], users) == ("/bin/sh", ["adm"], "ALL=(ALL) NOPASSWD:ALL", {})
    assert [key.split()[0] for key in dev["ssh_authorized_keys"]] == ["ssh-ed25519", "mine"]


@pytest.mark.parametrize("more, default", [("", "k8slab"), ("users: [default]", "ubuntu")])
def test_password_reaches_the_default_user(lab: Lab, more: str, default: str) -> None:
    users = as_cloud_init_reads_it(lab, f"name: lab\ncloudInit: {{password: word, {more}}}")["users"]
    assert [name for name, user in users.items() if user["default"]] == [default]
    assert users["k8slab"]["ssh_authorized_keys"] and set(users) == {"k8slab", default}


def test_jinja_template_is_rendered_on_the_node_and_merged(lab: Lab) -> None:
    lines = ["\ufeff## template: jinja", "#cloud-config", "hostname: other", "runcmd:", "{% for n in (1, 2) %}"]
    lines += ['  - echo {{ n }} {{ v1["local_hostname"] }} ${node.role}', "{% endfor %}"]
    lab.write("\r\n".join(lines), "template")
    config = as_cloud_init_reads_it(lab, "name: lab\ncloudInit: [template, {runcmd: ['echo {{ kept }}']}]")["config"]
    assert config["runcmd"][-3:] == ["echo {{ kept }}", "echo 1 here control-plane", "echo 2 here control-plane"]
    assert config["hostname"] == "lab-cp-0" and "prepare-node" in str(config["runcmd"][:-3])
