"""The real programs accept what `render` writes."""

import shutil
from pathlib import Path

import pytest
import yaml

from harness.lab import Lab
from harness.programs import (
    EXAMPLES,
    KUBERNETES,
    PROJECT,
    attempt,
    kubernetes_program,
    run,
    tool_folder,
    with_environment,
)

KUBEADM_EXAMPLES = [path.name for path in sorted(EXAMPLES.glob("*.yaml")) if "distro: talos" not in path.read_text()]


def one_of_each_group(folder: Path, name: str) -> list[Path]:
    return [
        path
        for path in sorted(folder.glob(f"*/{name}"))
        if not path.parent.name[-1].isdigit() or path.parent.name.endswith("-0")
    ]


def check_kubeadm_config(folder: Path, text: str) -> None:
    # kubeadm checks that a joining node's discovery file exists.
    (config := folder / "checked.yaml").write_text(text.replace("/etc/k8slab/discovery.conf", str(config)))
    run(kubernetes_program("kubeadm"), "config", "validate", "--config", config)


def check_kubeadm_configs(user_data: Path) -> None:
    for file in yaml.safe_load(user_data.read_text())["write_files"]:
        if file["path"] in ("/etc/k8slab/init.yaml", "/etc/k8slab/join.yaml"):
            check_kubeadm_config(user_data.parent, file["content"])


@pytest.mark.parametrize("example", [*KUBEADM_EXAMPLES, "talos.yaml"])
def test_libvirt_accepts_the_xml(lab: Lab, example: str) -> None:
    lab.run("render", EXAMPLES / example, "--out", "out")
    documents = [*lab.folder.glob("out/*.xml"), *one_of_each_group(lab.folder / "out", "domain.xml")]
    assert len(documents) >= 2
    for document in documents:
        run("virt-xml-validate", document)


@pytest.mark.parametrize("example", KUBEADM_EXAMPLES)
def test_cloud_init_and_kubeadm_accept_the_user_data(lab: Lab, example: str) -> None:
    shutil.copytree(EXAMPLES, lab.folder / "examples")
    # kubeadm validates only releases near its own.
    cluster = yaml.safe_load((EXAMPLES / example).read_text())
    cluster.setdefault("kubernetes", {})["version"] = KUBERNETES
    lab.run("render", lab.write(yaml.safe_dump(cluster), f"examples/{example}"), "--out", "out")

    cloud_init = tool_folder("cloud-init")
    environment = with_environment(PYTHONPATH=cloud_init / "usr/lib/python3/dist-packages")
    documents = one_of_each_group(lab.folder / "out", "user-data")
    assert documents
    for user_data in documents:
        said = run(
            "/usr/bin/python3", cloud_init / "usr/bin/cloud-init", "schema", "--config-file", user_data, env=environment
        )
        assert "Valid" in said and "deprecat" not in said.lower()
        check_kubeadm_configs(user_data)


@pytest.mark.parametrize("renderer", ["network-manager", "sysconfig"])
@pytest.mark.parametrize("network", ["mode: nat", "mode: isolated", "mode: bridge, bridge: br0, cidr: 10.1.0.0/24"])
def test_cloud_init_sets_the_network_up_without_netplan(lab: Lab, renderer: str, network: str) -> None:
    lab.write_small(f"networks: [{{{network}}}]", "interfaces: [{address: 10.1.0.9}]" if "bridge" in network else "")
    lab.run("render", "--out", "out")
    cloud_init = tool_folder("cloud-init")
    environment = with_environment(PYTHONPATH=cloud_init / "usr/lib/python3/dist-packages")
    config = yaml.safe_load((lab.folder / "out/lab-cp-0/network-config").read_text())
    words = ("devel", "net-convert", "--kind", "yaml", "--distro", "rocky", "--output-kind", renderer)
    paths = ("--network-data", lab.write(yaml.safe_dump({"network": config})), "--directory", lab.folder / "root")
    result = attempt("/usr/bin/python3", cloud_init / "usr/bin/cloud-init", *words, *paths, env=environment)
    assert result.returncode == 0 and "invalid" not in result.stderr, result.stderr
    written = "".join(path.read_text() for path in (lab.folder / "root").rglob("*net0*"))
    assert config["ethernets"]["net0"]["match"]["macaddress"] in written.lower()


def test_kubeadm_asks_for_the_images_that_k8slab_fetches(lab: Lab) -> None:
    lab.write_small()
    lab.run("render", "--out", "out")
    listed = run(
        kubernetes_program("kubeadm"), "config", "images", "list", "--config", lab.folder / "out/lab-cp-0/kubeadm.yaml"
    )
    tags = yaml.safe_load((PROJECT / "cluster/catalogue.yaml").read_text())["kubernetes"]["1.34"]
    assert {line.removeprefix("registry.k8s.io/") for line in listed.split()} == {
        f"coredns/coredns:{tags['coredns']}",
        f"etcd:{tags['etcd']}",
        f"pause:{tags['pause']}",
        *(f"kube-{name}:v{KUBERNETES}" for name in ("apiserver", "controller-manager", "scheduler", "proxy")),
    }


def test_kubeadm_accepts_the_older_format(lab: Lab) -> None:
    lab.write("name: lab\nkubernetes: {version: 1.30}")
    lab.run("render", "--out", "out")
    for node in ("lab-cp-0", "lab-worker-0"):
        config = (lab.folder / "out" / node / "kubeadm.yaml").read_text()
        assert "kubeadm.k8s.io/v1beta3" in config
        check_kubeadm_config(lab.folder, config.replace("v1.30.14", f"v{KUBERNETES}"))


def test_ansible_accepts_the_playbooks(lab: Lab) -> None:
    inventory = lab.write("[control_plane]\na\n[workers]\nb\n[machines]\nc\n[kubernetes]\na\n", "hosts.ini")
    result = attempt(
        "ansible-playbook",
        "--syntax-check",
        "-i",
        inventory,
        *PROJECT.glob("playbooks/*.yml"),
        EXAMPLES / "files/site.yml",
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("playbook:") == 4


def test_secure_boot_is_stated_and_kube_vip_starts_from_the_plain_admin_file(lab: Lab) -> None:
    nodes = "nodes: [{role: control-plane, count: 3, vm: {firmware: uefi}}]"
    lab.write(f"name: lab\nkubernetes: {{vipHolder: kube-vip}}\n{nodes}")
    lab.run("render", "--out", "out")
    assert '<feature enabled="no" name="secure-boot" />' in (lab.folder / "out/lab-cp-0/domain.xml").read_text()
    config = yaml.safe_load((lab.folder / "out/lab-cp-0/user-data").read_text())
    files = {file["path"]: file["content"] for file in config["write_files"]}
    edit = next(line for line in files["/usr/local/lib/k8slab/run-kubeadm"].splitlines() if "super-admin" in line)
    for verb, name in {"init": "super-admin.conf", "join": "admin.conf"}.items():
        pod = lab.write(files["/etc/k8slab/vip.yaml"], "vip.yaml")
        run("sh", "-c", f"vip_pod={pod}; {edit}", "sh", verb)
        spec = yaml.safe_load(pod.read_text())["spec"]
        assert spec["volumes"][0]["hostPath"]["path"] == f"/etc/kubernetes/{name}"
        assert spec["containers"][0]["volumeMounts"][0]["mountPath"] == "/etc/kubernetes/admin.conf"
