"""What the host pulls from real registries: with passwords, tokens and a private CA, and under a tag that moves."""

import base64
import json
import shutil
import tarfile
from typing import Any

from harness import libvirt
from harness.lab import Lab
from harness.private_registry import PASSWORD, private_registry, push_busybox
from harness.programs import run
from harness.small_mirror import push_image, registry

PRIVATE = "127.0.0.1:5001"
HTPASSWD = "me:$2b$04$v6rTnZZUr8G1SIAUFR/c2OlwRdOBqfhL0hhahb8RmmZ7eGSka1utW"


def write_with_image(lab: Lab, image: str) -> None:
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [{"image": image}]}}
    lab.write(json.dumps(pod), "pod.yaml")
    lab.write_small(f"addons: [{{manifest: pod.yaml}}]\nmirrors: {{private.test: 'http://{PRIVATE}'}}")


def pulled(lab: Lab, name: str) -> Any:
    return next((it["sha256"] for it in lab.json("images", "pull")["downloads"] if it["name"] == name), None)


def expect_no_password(lab: Lab, said: str) -> None:
    files = [*(lab.folder / "k8slab").rglob("*"), lab.folder / "k8slab.lock", lab.folder / "lab.bundle"]
    stored = b"".join(path.read_bytes() for path in files if path.is_file()) + said.encode()
    assert PASSWORD.encode() not in stored and base64.b64encode(f"me:{PASSWORD}".encode()) not in stored


def test_login_comes_from_podmans_file_or_dockers_helper_and_is_stored_nowhere(lab: Lab) -> None:
    image, passwords = "private.test/app:1.0", lab.write(HTPASSWD, "htpasswd")
    logins = lab.environment["REGISTRY_AUTH_FILE"] = str(lab.folder / "auth.json")
    lab.environment["DOCKER_CONFIG"] = str(lab.folder)
    write_with_image(lab, image)
    with registry(lab.folder, 5001, AUTH="htpasswd", AUTH_HTPASSWD_REALM="a", AUTH_HTPASSWD_PATH=passwords):
        assert f"{PRIVATE}/app is private" in lab.attempt("images", "pull").stderr
        lab.write(json.dumps({"auths": {PRIVATE: {"username": "me", "password": "wrong"}}}), "auth.json")
        assert f"{PRIVATE} refused the login from {logins}" in lab.fails("up")
        assert libvirt.everything() == set()

        options = ("--authfile", logins, "--tls-verify=false")
        run("skopeo", "login", *options, "--username=me", "--password-stdin", PRIVATE, input=PASSWORD)
        source = "docker://127.0.0.1:5000/library/busybox:1.37"
        run("skopeo", "--insecure-policy", "copy", *options, source, f"docker://{PRIVATE}/app:1.0")
        assert pulled(lab, image)

        shutil.rmtree(lab.folder / "k8slab")
        lab.write("{}", "auth.json")
        lab.write(json.dumps({"credHelpers": {PRIVATE: "vault"}}), "config.json")
        answer = json.dumps({"Username": "me", "Secret": PASSWORD})
        script = f"#!/bin/sh\n[ \"$1 $(cat)\" = 'get {PRIVATE}' ] && echo '{answer}'"
        lab.write(script, "docker-credential-vault").chmod(0o755)
        lab.environment["PATH"] += f":{lab.folder}"
        said = lab.up_to_boot("--lock", "--verbose")
    lab.run("bundle", "save")
    assert image in (lab.folder / "k8slab.lock").read_text()
    expect_no_password(lab, said)


def test_tokens_and_a_private_authority_with_the_files_login_or_this_machines(lab: Lab) -> None:
    with private_registry(lab.folder / "company", "127.0.0.1") as name:
        push_busybox(image := f"{name}/team/app:1.0")
        write_with_image(lab, image)
        plain = (lab.folder / "cluster.yaml").read_text() + "\nproxy: 'http://me:${password}@proxy.test:3128'\n"
        lab.environment["K8SLAB_VAR_password"] = "wrong"
        login = f"logins: [{{registry: '{name}', username: me, password: '${{password}}'}}]\n"
        lab.write(plain + login + "caCertificates: company/ca.crt")
        assert f"{name} refused the login from the cluster file" in lab.fails("up")
        assert libvirt.everything() == set()

        lab.environment["K8SLAB_VAR_password"] = PASSWORD
        said = lab.up_to_boot("--lock", "--verbose") + lab.run("validate", "--json")
        assert image in (lab.folder / "k8slab.lock").read_text()
        lab.run("bundle", "save")
        lab.run("logs", "--timeout", "1s")
        with tarfile.open(lab.folder / "lab-logs.tar.gz") as logs:
            logs.extractall(lab.folder / "k8slab/logs")
        expect_no_password(lab, said + libvirt.virsh("dumpxml", "lab-cp-0"))
        lab.run("down")

        shutil.rmtree(lab.folder / "k8slab")
        lab.environment["REGISTRY_AUTH_FILE"] = str(lab.folder / "auth.json")
        lab.write(plain + f"logins: ['{name}']")
        assert f"`logins` names {name}, and this machine has no login" in lab.fails("plan")
        lab.write(json.dumps({"auths": {name: {"username": "me", "password": PASSWORD}}}), "auth.json")
        assert "certificate" in lab.attempt("images", "pull").stderr
        (authorities := lab.folder / ".config/containers/certs.d" / name).mkdir(parents=True)
        shutil.copy(lab.folder / "company/ca.crt", authorities)
        assert pulled(lab, image)


def test_latest_is_followed_unless_locked_or_offline(lab: Lab) -> None:
    image = "private.test/app:latest"
    write_with_image(lab, image)

    def push(name: str) -> None:
        push_image(name, "1.0")
        source, target = f"docker://127.0.0.1:5000/{name}:1.0", f"docker://{PRIVATE}/app"
        run("skopeo", "--insecure-policy", "copy", "--tls-verify=false", source, target)

    with registry(lab.folder, 5001):
        push("first")
        first = pulled(lab, image)
        push("second")
        second = pulled(lab, image)
        assert first and second and first != second
        before = (lab.folder / "registry.log").read_text().count('"GET ')
        lab.up_to_boot("--lock")
        assert (lab.folder / "registry.log").read_text().count('"GET ') == before
        push("third")
        assert pulled(lab, image) == second
    (lab.folder / "k8slab.lock").unlink()
    assert pulled(lab, image) == second
