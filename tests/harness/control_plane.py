"""A real etcd, API server and controller manager, run on the test host. With no kubelet, no pod ever starts."""

import base64
import contextlib
import json
import secrets
import tempfile
from pathlib import Path
from typing import Any

from harness.certificates import issue
from harness.programs import attempt, kubernetes_program, run, serving, tool_folder, wait_for

CONTROLLERS = "namespace,garbagecollector,serviceaccount,deployment,replicaset,job"
COREDNS = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "coredns", "namespace": "kube-system"},
    "spec": {
        "replicas": 0,
        "selector": {"matchLabels": {"app": "dns"}},
        "template": {"metadata": {"labels": {"app": "dns"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}},
    },
}


class ControlPlane:
    def __init__(self, authority: dict[str, str], address: str, nodes: dict[str, Any]) -> None:
        self.stack = contextlib.ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        token = secrets.token_hex()
        for name, content in zip(("key", "crt"), issue(authority, address)):
            (folder / name).write_bytes(content)
        (folder / "ca").write_bytes(base64.b64decode(authority["crt"]))
        (folder / "tokens").write_text(f"{token},controllers,1,system:masters\n")
        server = f"https://{address}:6443"
        config = {
            "clusters": [{"name": "a", "cluster": {"server": server, "certificate-authority": "ca"}}],
            "users": [{"name": "a", "user": {"token": token}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "current-context": "a",
        }
        (folder / "config").write_text(json.dumps(config))

        def start(program: Path, options: str) -> None:
            self.stack.enter_context(serving([program, *options.split()], folder / f"{program.name}.log", cwd=folder))

        start(tool_folder("etcd-server") / "usr/bin/etcd", "--unsafe-no-fsync")
        start(
            kubernetes_program("kube-apiserver"),
            f"""--etcd-servers=http://127.0.0.1:2379 --bind-address={address} --advertise-address={address}
            --tls-cert-file=crt --tls-private-key-file=key --client-ca-file=ca --token-auth-file=tokens
            --service-account-issuer=a --service-account-key-file=crt --service-account-signing-key-file=key
            --service-cluster-ip-range=10.96.0.0/16 --allow-privileged""",
        )
        kubectl = (kubernetes_program("kubectl"), "--kubeconfig", folder / "config", "--cache-dir", folder)
        wait_for("the API server", lambda: attempt(*kubectl, "get", "--raw", "/readyz").returncode == 0)
        start(
            kubernetes_program("kube-controller-manager"),
            f"--kubeconfig=config --leader-elect=false --secure-port=0 --controllers={CONTROLLERS}",
        )
        items = [COREDNS, *({"apiVersion": "v1", **node} for node in nodes.values())]
        # kubectl would ask for all that a kubelet reports of its node, and the API does not.
        listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        run(*kubectl, "create", "--validate=false", "-f-", input=listing)

    def stop(self) -> None:
        self.stack.close()
