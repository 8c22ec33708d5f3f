"""A mirror in upstream's layout whose files are a few bytes each: enough for all of `up` short of a boot."""

import contextlib
import functools
import gzip
import hashlib
import io
import json
import lzma
import tarfile
import threading
import urllib.request
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Iterator

import yaml

from harness.guests import accepts
from harness.programs import KUBERNETES, PROJECT, serving, tool_folder, wait_for, with_environment

CATALOGUE = yaml.safe_load((PROJECT / "cluster/catalogue.yaml").read_text())
FILES = "http://127.0.0.1:8080"
REGISTRY = "http://127.0.0.1:5000"
COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy")
CONSOLE_TEXT = "this disk only halts"
BAKED_TEXT = "k8slab-bake: done"
SPURIOUS_PANIC = "Oops: int3: 0000 [#1]\r\nModules linked in:\r\n---[ end Kernel panic - not syncing: Fatal ]---"


def halting_disk(size: int = 1 << 20, text: str = CONSOLE_TEXT, first: bytes = b"") -> bytes:
    """A raw disk whose boot sector runs the code `first`, prints one line on the serial port, and halts."""
    select_port, halt = b"\xba\xf8\x03", b"\xfa\xf4\xeb\xfd"
    code = first + select_port + b"".join(bytes([0xB0, letter, 0xEE]) for letter in f"{text}\n".encode()) + halt
    return (code.ljust(510, b"\0") + b"\x55\xaa").ljust(size, b"\0")


def tar_of(members: dict[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def tar_gz(members: dict[str, bytes]) -> bytes:
    return gzip.compress(tar_of(members), compresslevel=1)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def push(repository: str, kind: str, content: bytes, tag: str = "") -> dict[str, Any]:
    """Returns the descriptor of the blob, manifest or index."""
    media_type, digest = f"application/vnd.oci.image.{kind}", f"sha256:{sha256(content)}"
    url = f"{REGISTRY}/v2/{repository}/manifests/{tag or digest}"
    if not kind.startswith(("manifest", "index")):
        with urllib.request.urlopen(f"{REGISTRY}/v2/{repository}/blobs/uploads/", b"") as upload:
            url = f"{upload.headers['Location']}&digest={digest}"
    urllib.request.urlopen(urllib.request.Request(url, content, {"Content-Type": media_type}, method="PUT")).close()
    return {"mediaType": media_type, "digest": digest, "size": len(content)}


def push_image(repository: str, tag: str) -> None:
    manifests = []
    for arch in ("arm64", "amd64"):
        layer = tar_gz({"bin/program": f"{repository} for {arch}".encode()})
        platform: dict[str, Any] = {"os": "linux", "architecture": arch}
        config = {**platform, "rootfs": {"type": "layers", "diff_ids": [f"sha256:{sha256(gzip.decompress(layer))}"]}}
        manifest = {
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": push(repository, "config.v1+json", json.dumps(config).encode()),
            "layers": [push(repository, "layer.v1.tar+gzip", layer)],
        }
        manifests.append({**push(repository, "manifest.v1+json", json.dumps(manifest).encode()), "platform": platform})
    index = {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "manifests": manifests}
    push(repository, "index.v1+json", json.dumps(index).encode(), tag)


@dataclass
class SmallMirror:
    folder: Path
    requests: list[str] = field(default_factory=list)

    def request_count(self) -> int:
        return len(self.requests) + (self.folder / "registry.log").read_text().count('"GET ')

    def publish(self, url: str, content: bytes, checksums: str = "") -> Path:
        path = self.folder / url.removeprefix("https://")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if checksums:
            (path.parent / checksums.format(file=path.name)).write_text(f"{sha256(content)} *{path.name}\n")
        return path

    def publish_talos(self, version: str = "1.12.6") -> None:
        entry = CATALOGUE["talos"]
        url = entry["url"].format(schematic=entry["schematic"], version=version, arch="amd64")
        self.publish(url, lzma.compress(halting_disk(32 << 20), preset=0))

    def publish_talos_images(self, kubernetes: str = KUBERNETES) -> None:
        """Those that Talos 1.13.8 and 1.13.9 ask for."""
        for repository in ("siderolabs/kubelet", *COMPONENTS):
            push_image(repository, f"v{kubernetes}")
        for image in ("etcd:v3.6.12", "coredns/coredns:v1.14.6", "siderolabs/flannel:0.28.8", "pause:3.10.1"):
            push_image(*image.split(":"))

    def publish_host_programs(self) -> None:
        """The real ones, which only some tests need."""
        for name, entry in CATALOGUE["hostPrograms"].items():
            archive = tar_gz({f"linux-amd64/{name}": (tool_folder(name) / name).read_bytes()})
            self.publish(entry["url"].format(version=entry["version"], arch="amd64"), archive, entry["checksums"])

    def fill(self) -> None:
        ubuntu = CATALOGUE["images"]["ubuntu-24.04"]
        self.publish(ubuntu["url"].format(arch="amd64"), halting_disk(), ubuntu["checksums"])
        archives = {
            "containerd": tar_gz({"bin/ctr": b"ctr"}),
            "cri-o": tar_gz({"cri-o/bin/crio": b"crio", "cri-o/cni-plugins/bridge": b"", "cri-o/install": b""}),
            "crictl": tar_gz({"crictl": b"crictl"}),
            "cni-plugins": tar_gz({"./bridge": b"bridge", "../../evil": b""}),
        }
        tags = CATALOGUE["kubernetes"][KUBERNETES.rsplit(".", 1)[0]]
        for name, entry in CATALOGUE["programs"].items():
            url = entry["url"].format(version=entry.get("version", tags.get(name, KUBERNETES)), arch="amd64")
            self.publish(url, archives.get(name, name.encode()), entry["checksums"])
        for repository in ("etcd", "pause", "coredns/coredns"):
            push_image(repository, tags[repository.split("/")[0]])
        for repository in COMPONENTS:
            push_image(repository, f"v{KUBERNETES}")
        push_image("library/busybox", "1.37")
        push_image("library/registry", "2.8.3")
        push_image("etcd", tags["formerEtcd"])
        for image in CATALOGUE["containerImages"].values():
            push_image(*image.split("/", 1)[1].split(":"))

        hosts = "cloud-images.ubuntu.com dl.k8s.io get.helm.sh github.com factory.talos.dev storage.googleapis.com"
        mirrors = {f"https://{host}": f"{FILES}/{host}" for host in hosts.split()}
        mirrors |= {"registry.k8s.io": REGISTRY, "docker.io": REGISTRY, "ghcr.io": REGISTRY}
        (self.folder / "mirrors.yaml").write_text(yaml.safe_dump(mirrors))


@contextlib.contextmanager
def registry(folder: Path, port: int, address: str = "127.0.0.1", **settings: object) -> Iterator[None]:
    """A real one. The settings are its variables, without their REGISTRY_."""
    command = [tool_folder("docker-registry") / "usr/bin/docker-registry", "serve"]
    settings |= {"STORAGE_FILESYSTEM_ROOTDIRECTORY": folder / "registry", "HTTP_ADDR": f"{address}:{port}"}
    environment = with_environment(**{f"REGISTRY_{name}": value for name, value in settings.items()})
    with serving([*command, PROJECT / "tests/e2e/mirror/registry.yaml"], folder / "registry.log", env=environment):
        wait_for("the registry", lambda: accepts(address, port))
        yield


@contextlib.contextmanager
def small_mirror(folder: Path) -> Iterator[SmallMirror]:
    mirror = SmallMirror(folder)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_arguments: Any) -> None:
            mirror.requests.append(self.path)

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with contextlib.ExitStack() as stack:
        stack.enter_context(registry(folder, 5000))
        files = stack.enter_context(Server(("127.0.0.1", 8080), functools.partial(Handler, directory=str(folder))))
        threading.Thread(target=files.serve_forever, args=(0.05,)).start()
        stack.callback(files.shutdown)
        mirror.fill()
        yield mirror
