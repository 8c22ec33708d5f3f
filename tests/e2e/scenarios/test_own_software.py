"""The example with a registry, a chart, a kustomization and a port; then a clone of it, and a company's network."""

import base64
import json

import pytest
import yaml

from harness import libvirt
from harness.extras import CRIO, needs
from harness.guests import accepts, expect_right_clock, fetch
from harness.lab import BUSYBOX, IMAGE, UPSTREAM, Lab
from harness.private_registry import PASSWORD, private_registry, prying_mirror, push_busybox
from harness.programs import EXAMPLES, KUBERNETES, run, serving, tool_folder, wait_for

SETTINGS = f"""
image: {IMAGE}
disposable: true
kubernetes: {{version: {KUBERNETES}}}
networks: [{{name: main, mode: route, cidr: 10.17.3.0/24}}]
nodes: [{{role: control-plane}}]
"""
GATEWAY = "10.17.3.1"


def releases(lab: Lab) -> list[tuple[str, str, str]]:
    listing = run(tool_folder("helm") / "helm", "list", "-A", "-ojson", "--kubeconfig", lab.folder / "kubeconfig")
    return [(it["name"], it["revision"], it["status"]) for it in json.loads(listing)]


def expect_greeting(lab: Lab, greeting: str) -> None:
    wait_for("the shop", lambda: fetch("localhost", 8081).strip() == greeting)
    wait_for("its visitor", lambda: greeting in lab.try_kubectl("logs", "deployment/visitor").stdout, 300)


def skopeo(lab: Lab, *words: object) -> str:
    return run("skopeo", "--insecure-policy", *words, env=lab.environment)


def announced_registry(lab: Lab) -> dict[str, str]:
    found = json.loads(lab.kubectl("get", "configmap", "local-registry-hosting", "-n", "kube-public", "-o", "json"))
    return dict(yaml.safe_load(found["data"]["localRegistryHosting.v1"]))


def pull_on_the_node(lab: Lab, pod: str, image: str, policy: str = "Always") -> str:
    """Empty if a pod with this image runs, and else the kubelet's reason."""
    lab.kubectl("run", pod, "--image", image, "--image-pull-policy", policy, "--restart=Never", "--command", "true")

    def outcome() -> str:
        template = "jsonpath={.status.containerStatuses[0].state['waiting.message','terminated.reason']}"
        return lab.kubectl("get", "pod", pod, "-o", template)

    said = wait_for(f"the pull of {image}", outcome, 300)
    lab.kubectl("delete", "pod", pod, "--wait=false")
    return said.removeprefix("Completed")


def push_and_install(lab: Lab, example: str) -> None:
    lab.write(example)
    assert "docker push localhost:5001/shop:dev" in (error := lab.fails("up")), error
    lab.run("kubeconfig", "--output", "kubeconfig")
    runtime = lab.nodes()["own-cp-0"]["status"]["nodeInfo"]["containerRuntimeVersion"]
    assert f"runtime: {runtime.split(':')[0]}\n" in example and "each node will install" not in error
    assert announced_registry(lab)["host"] == "localhost:5001"
    skopeo(lab, "copy", "--src-tls-verify=false", BUSYBOX, "docker://localhost:5001/shop:dev")
    lab.up()
    assert releases(lab) == [("shop", "1", "deployed")]
    assert lab.kubectl("logs", "-n", "shop", "job/shop-migrate") == "migrated"
    expect_greeting(lab, "hello")
    assert "registry:" not in lab.kubectl("get", "events", "-A", "--field-selector", "reason=Pulling")


def change_values(lab: Lab, example: str) -> None:
    lab.edit("values: {", "values: {migration: 'echo no such table; exit 3', ")
    error = lab.fails("up")
    print(error)
    assert "the hook Job shop-migrate did not succeed" in error and "exited with code 3" in error
    assert "BackoffLimitExceeded" in error and "| no such table" in error

    container = {"name": "it", "image": "busybox:1.37", "command": ["sh", "-c", "echo no database; exit 1"]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "crashes"}, "spec": {"containers": [container]}}
    container["readinessProbe"] = {"exec": {"command": ["false"]}}
    lab.write(json.dumps(pod), "crashes.json")
    lab.write(example.replace("addons:\n", "addons:\n  - manifest: crashes.json\n"))
    with lab.start("up", "--json") as waiting:
        shown = next(line for line in waiting.stderr if '"waiting"' in line and "no database" in line)
        waiting.terminate()
        print(shown, evidence := waiting.stderr.read())
    assert "no database" in evidence

    lab.write(example)
    assert lab.plan("--var", "greeting=ahoy") == ["apply chart shop/shop", "remove add-on crashes.json"]
    lab.up("--var", "greeting=ahoy", "--yes")
    assert releases(lab) == [("shop", "3", "deployed")]
    expect_greeting(lab, "ahoy")


def clone_it(lab: Lab, _example: str) -> None:
    lab.run("snapshot", "save", "shop")
    expect_right_clock(lab, "cp-0", margin_seconds=1)
    lab.up("--from", "own/shop", "--name", "copy", "--var", "greeting=ahoy")
    status = lab.json("status", "copy")
    assert status["registry"] != "localhost:5001" and status["ports"][1]["port"] != 8081
    wait_for("the clone's shop", lambda: fetch("localhost", status["ports"][1]["port"]).strip() == "ahoy")
    skopeo(lab, "copy", f"docker://{status['registry']}/shop:dev", f"docker://{status['registry']}/shop:copy")
    assert json.loads(skopeo(lab, "list-tags", "docker://localhost:5001/shop"))["Tags"] == ["dev"]
    lab.run("kubeconfig", "copy", "--output", "kubeconfig")
    assert announced_registry(lab) == {"host": status["registry"], "hostFromContainerRuntime": "localhost:5001"}
    assert pull_on_the_node(lab, "copy", "localhost:5001/shop:copy") == ""
    lab.run("kubeconfig", "--output", "kubeconfig")
    lab.run("down", "copy")
    lab.run("snapshot", "delete", "shop")


def remove_the_software(lab: Lab, example: str) -> None:
    lab.write(example.split("addons:")[0] + example[example.index(SETTINGS) :])
    lab.up("--yes")
    assert releases(lab) == []
    assert "shop" not in lab.kubectl("get", "namespaces,all", "-A", "-o", "name")
    wait_for("the visitor to go", lambda: "visitor" not in lab.kubectl("get", "all,configmaps", "-o", "name"))


def load_by_name(lab: Lab, _example: str) -> None:
    lab.write("[storage]\ndriver = 'vfs'\ngraphroot = '%s/podman'\nrunroot = '%s/run'" % ((lab.folder,) * 2), "store")
    lab.environment["CONTAINERS_STORAGE_CONF"] = str(lab.folder / "store")
    run("podman", "pull", "localhost:5001/shop:dev", env=lab.environment)
    run("podman", "tag", "localhost:5001/shop:dev", "built.test/app:1", env=lab.environment)
    run("podman", "push", "built.test/app:1", "localhost:5001/pushed:1", env=lab.environment)
    assert lab.json("load", "built.test/app:1")["loaded"] == ["own-cp-0"]
    assert lab.json("load", "built.test/app:1")["skipped"] == ["own-cp-0"]
    assert pull_on_the_node(lab, "loaded", "built.test/app:1", "Never") == ""
    # An add-on's image is in OCI's layout, and this one in Docker's.
    run("podman", "tag", "built.test/app:1", "docker.io/library/saved:1", env=lab.environment)
    run("podman", "save", "--format=docker-archive", "-o", lab.folder / "saved.tar", "saved:1", env=lab.environment)
    assert lab.json("load", "saved.tar")["loaded"] == lab.json("load", "saved.tar")["skipped"] == ["own-cp-0"]
    assert pull_on_the_node(lab, "saved", "saved:1", "Never") == ""
    assert lab.json("load", "busybox:1.37")["images"] == ["docker.io/library/busybox:1.37"]


def join_a_company(lab: Lab, _example: str) -> None:
    before = (lab.folder / "cluster.yaml").read_text()
    with private_registry(lab.folder / "company", GATEWAY) as name:
        push_busybox(image := f"{name}/team/app:1.0")
        assert "unknown authority" in pull_on_the_node(lab, "untrusted", image)
        login = f"logins: [{{registry: '{name}', username: me, password: {PASSWORD}}}]\n"
        mirror = f"mirrors: {{mirrored.test: 'http://{GATEWAY}:5000', inner.test: 'https://{name}'}}\n"
        lab.write(f"{before}{login}{mirror}caCertificates: company/ca.crt\nproxy: http://{GATEWAY}:3128\n")
        assert lab.plan() == ["apply node settings"]
        lab.up()
        assert pull_on_the_node(lab, "private", image) == ""
        assert pull_on_the_node(lab, "inner", "inner.test/team/app:1.0") == ""
        assert UPSTREAM or pull_on_the_node(lab, "mirrored", "mirrored.test/library/busybox:1.37") == ""
        log = lab.folder / "proxy.log"
        with serving(["socat", "-u", f"TCP-LISTEN:3128,bind={GATEWAY},fork", "SYSTEM:head -n 1 >&2"], log):
            assert pull_on_the_node(lab, "outside", "outside.test/app:1") != ""
        assert "CONNECT outside.test:443" in log.read_text()
        lab.run("logs")
        assert PASSWORD not in run("tar", "-xOf", lab.folder / "own-logs.tar.gz")

        with prying_mirror(GATEWAY) as (url, heard):
            lab.edit("mirrors: {", f"mirrors: {{'{name}': '{url}', ")
            lab.up()
            assert pull_on_the_node(lab, "past-the-mirror", image) == ""
        # CRI-O answers the challenge with an empty name and password.
        assert set(heard) - {"Basic Og=="} == {None}, "the registry's login is not its mirror's"
        assert base64.b64encode(f"me:{PASSWORD}".encode()).decode() not in lab.ssh("cp-0", "sudo journalctl")
    lab.write(before)
    lab.up()
    left = lab.ssh("cp-0", "ls /.docker /etc/k8slab /etc/ssl/certs").split()
    assert not {"config.json", "logins.toml", "proxy.env", "k8slab-0.pem"} & set(left)


def stop_and_start(lab: Lab, _example: str) -> None:
    lab.run("stop")
    assert not accepts("127.0.0.1", 5001)
    lab.run("start")
    assert pull_on_the_node(lab, "kept", "localhost:5001/pushed:1") == ""


@pytest.mark.parametrize("runtime", ["containerd", "cri-o"])
def test_own_software(lab: Lab, runtime: str) -> None:
    if runtime == "cri-o":
        needs(CRIO)
    (lab.folder / "files").symlink_to(EXAMPLES / "files")
    example = (EXAMPLES / "own-software.yaml").read_text() + f"{SETTINGS}runtime: {runtime}\n"
    parts = push_and_install, change_values, clone_it, remove_the_software, load_by_name, join_a_company, stop_and_start
    for part in parts:
        print(part.__name__)
        part(lab, example)
    lab.run("down")
    assert libvirt.leftovers() == set() and not accepts("127.0.0.1", 8081)
    assert not list((lab.folder / ".config/containers/certs.d").iterdir())
