"""A stand-in for the few answers of the Kubernetes API that `up` waits for, and for ConfigMaps, with mutual TLS."""

import base64
import json
import ssl
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

import yaml

from harness.certificates import issue

BOOT_ID = "00000000-0000-4000-8000-000000000001"
READY = [{"type": "Ready", "status": "True"}]


def node_object(name: str) -> dict[str, Any]:
    status = {"conditions": READY, "nodeInfo": {"bootID": BOOT_ID}}
    return {"kind": "Node", "metadata": {"name": name}, "status": status}


def merge_patch(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = {**(target or {}), **{key: merge_patch((target or {}).get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in merged.items() if value is not None}


class KubernetesApi(ThreadingHTTPServer):
    # Without HTTP/2, requests that go together each take a connection.
    request_queue_size = 64

    def __init__(self, authority: dict[str, str], address: str, objects: dict[str, Any], *aliases: str) -> None:
        super().__init__((address, 6443), Handler)
        self.objects = objects
        context = ssl.create_default_context(
            ssl.Purpose.CLIENT_AUTH, cadata=base64.b64decode(authority["crt"]).decode()
        )
        context.verify_mode = ssl.CERT_REQUIRED
        with tempfile.NamedTemporaryFile() as pair:
            pair.write(b"".join(issue(authority, address, *aliases)))
            pair.flush()
            context.load_cert_chain(pair.name)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: KubernetesApi

    def log_message(self, *_arguments: Any) -> None:
        pass

    def answer(self, body: Any, status: int = 200) -> None:
        text = json.dumps(body).encode()
        self.send_response(404 if body is None else status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def last_segment(self) -> str:
        return urlsplit(self.path).path.split("/")[-1]

    def do_GET(self) -> None:
        coredns = {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "spec": {"replicas": 2},
            "status": {"updatedReplicas": 2, "availableReplicas": 2},
        }
        fixed: dict[str, Any] = {
            "readyz": "ok",
            "coredns": coredns,
            "default": {},
            "pods": {"items": [] if "nodeName" in self.path else [{"status": {"conditions": READY}}] * 2},
            "nodes": {"items": [it for it in list(self.server.objects.values()) if it["kind"] == "Node"]},
        }
        fixed["configmaps"] = {"items": [it for it in list(self.server.objects.values()) if it["kind"] == "ConfigMap"]}
        fixed["v1"] = {"resources": [{"kind": "ConfigMap", "name": "configmaps", "namespaced": True}]}
        self.answer({**self.server.objects, **fixed}.get(self.last_segment()))

    def do_PATCH(self) -> None:
        patch = yaml.safe_load(self.rfile.read(int(self.headers["Content-Length"])))
        objects, name = self.server.objects, self.last_segment()
        if refusals := objects.get(name, {}).get("refusals"):
            status, message = refusals.pop(0)
            self.answer({"message": message}, status)
            return
        objects[name] = merge_patch(objects.get(name), patch)
        self.answer(objects[name])

    def do_DELETE(self) -> None:
        self.answer(self.server.objects.pop(self.last_segment(), None))
