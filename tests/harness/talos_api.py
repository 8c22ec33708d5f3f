"""A stand-in for Talos's machine API, on the real gRPC library, with mutual TLS."""

import base64
import difflib
import functools
import io
import json
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Iterator

import grpc
import yaml
from google.protobuf import descriptor_pb2, message_factory

from harness.certificates import issue
from harness.kubernetes_api import BOOT_ID
from harness.programs import PROJECT, attempt, run, talosctl

REBOOT, AUTO, NO_REBOOT, STAGED = range(4)
SERVICES, PODS = 1, 2


@functools.cache
def message_types() -> Any:
    with tempfile.NamedTemporaryFile() as compiled:
        run("protoc", f"--proto_path={PROJECT}/bootstrap/talos", f"--descriptor_set_out={compiled.name}", "talos.proto")
        return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(compiled.read()).file)


@dataclass
class TalosCluster:
    """What the nodes' servers share: how they are to misbehave, and what they have been asked."""

    unavailable_answers: int = 0
    answer_seconds: float = 0
    bootstrap_refusals: int = 0
    etcd_starts: bool = True
    etcd_failure: str = ""
    etcd_crashes: int = 0
    kubelet_crashes: int = 0
    kubernetes_starts: bool = True
    release: str = "v1.12.6"

    bootstrap_calls: list[str] = field(default_factory=list)
    founders: list[str] = field(default_factory=list)
    members: dict[int, str] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)


class TalosApi:
    def __init__(self, cluster: TalosCluster, config: Any, authority: dict[str, str], address: str) -> None:
        self.cluster = cluster
        self.config = self.config_on_disk = config
        self.release = cluster.release
        self.images: dict[int, dict[str, str]] = {SERVICES: {config["machine"]["kubelet"]["image"]: ""}, PODS: {}}
        self.commands: list[list[str]] = []
        self.name = config["machine"]["network"]["hostname"]
        self.is_control_plane = config["machine"]["type"] == "controlplane"
        if self.is_control_plane:
            # Real ids use all 64 bits.
            cluster.members[0xFEDCBA9876543200 + int(address.split(".")[-1])] = self.name

        self.boot_id = BOOT_ID
        types = message_types()
        handlers = {
            "Version": self.unary(self.version, "Empty", "VersionReply"),
            "Bootstrap": self.unary(self.bootstrap, "Empty", "DoneReply"),
            "ServiceList": self.unary(self.services, "Empty", "ServicesReply"),
            "EtcdMemberList": self.unary(self.etcd_members, "MembersRequest", "MembersReply"),
            "EtcdRemoveMemberByID": self.unary(self.remove_member, "RemoveMemberRequest", "DoneReply"),
            "ApplyConfiguration": self.unary(self.apply_configuration, "ApplyRequest", "AppliedReply"),
            "Upgrade": self.unary(self.upgrade, "UpgradeRequest", "DoneReply"),
            "Logs": grpc.unary_stream_rpc_method_handler(self.logs, types["machine.LogsRequest"].FromString),
            "Read": grpc.unary_stream_rpc_method_handler(self.read, types["machine.ReadRequest"].FromString),
        }
        images = {
            "List": grpc.unary_stream_rpc_method_handler(self.list_images, types["machine.ImagesRequest"].FromString),
            "Import": grpc.stream_unary_rpc_method_handler(self.take_image, types["machine.ImportRequest"].FromString),
        }
        runner = grpc.stream_stream_rpc_method_handler(self.run_container, types["machine.RunRequest"].FromString)
        services = {"MachineService": handlers, "ImageService": images, "DebugService": {"ContainerRun": runner}}
        self.server = grpc.server(
            ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler(f"machine.{name}", it) for name, it in services.items()],
        )
        trusted = base64.b64decode(config["machine"]["ca"]["crt"])
        # A clone keeps these, and is asked for them.
        interfaces = config["machine"]["network"].get("interfaces", [])
        static = [it.split("/")[0] for interface in interfaces for it in interface.get("addresses", [])]
        self.server.add_secure_port(
            f"{address}:50000", grpc.ssl_server_credentials([issue(authority, address, *static)], trusted, True)
        )
        self.server.start()

    def stop(self) -> None:
        self.server.stop(None).wait()

    def unary(self, method: Any, request_type: str, reply_type: str) -> Any:
        def handle(request: Any, context: Any) -> Any:
            if b"O=os:admin" not in context.auth_context()["x509_subject"][0]:
                context.abort(grpc.StatusCode.PERMISSION_DENIED, "not authorized")
            metadata = dict(context.invocation_metadata())
            # Otherwise libcurl loses the answer only now and then, which no test would see in time.
            if "k8slab" in metadata["user-agent"] and "content-length" not in metadata:
                context.abort(grpc.StatusCode.INTERNAL, "a single message must end its request")
            item = {"metadata": {"hostname": self.name}, **method(request, context)}
            return message_types()[f"machine.{reply_type}"](messages=[item]).SerializeToString()

        return grpc.unary_unary_rpc_method_handler(handle, message_types()[f"machine.{request_type}"].FromString)

    def version(self, _request: Any, context: Any) -> dict[str, Any]:
        time.sleep(self.cluster.answer_seconds)
        if self.cluster.unavailable_answers > 0:
            self.cluster.unavailable_answers -= 1
            context.abort(grpc.StatusCode.UNAVAILABLE, "machined is starting")
        return {"version": {"tag": self.release, "sha": "stand-in", "os": "linux", "arch": "amd64"}}

    def bootstrap(self, _request: Any, context: Any) -> dict[str, Any]:
        self.cluster.bootstrap_calls.append(self.name)
        if self.cluster.bootstrap_refusals > 0:
            self.cluster.bootstrap_refusals -= 1
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "time is not in sync yet: 100% adrift")
        if self.name in self.cluster.founders:
            context.abort(grpc.StatusCode.ALREADY_EXISTS, "etcd data directory is not empty")
        self.cluster.founders.append(self.name)
        return {}

    def services(self, _request: Any, _context: Any) -> dict[str, Any]:
        def service(name: str, healthy: bool, crashes: int) -> dict[str, Any]:
            state, event = ("Running", "Health check successful") if healthy else ("Preparing", "Running pre state")
            if name == "etcd" and self.cluster.etcd_failure:
                state, event = "Failed", self.cluster.etcd_failure
            history = ["Starting service", *crashes * [f"Error running Containerd({name}), going to restart forever"]]
            if crashes and state != "Running":
                state, event = "Waiting", history.pop()
            now = {"seconds": int(time.time())}
            return {
                "id": name,
                "state": state,
                "health": {"healthy": healthy, "last_change": now},
                "events": {"events": [{"msg": it, "ts": now} for it in (*history, event)]},
            }

        etcd = service("etcd", bool(self.cluster.founders) and self.cluster.etcd_starts, self.cluster.etcd_crashes)
        kubelet = service("kubelet", not self.cluster.kubelet_crashes, self.cluster.kubelet_crashes)
        return {"services": [etcd, kubelet] if self.is_control_plane else [kubelet]}

    def etcd_members(self, _request: Any, _context: Any) -> dict[str, Any]:
        return {"members": [{"id": number, "hostname": name} for number, name in list(self.cluster.members.items())]}

    def remove_member(self, request: Any, context: Any) -> dict[str, Any]:
        if self.cluster.members.pop(request.member_id, None) is None:
            context.abort(grpc.StatusCode.NOT_FOUND, "member not found")
        return {}

    def apply_configuration(self, request: Any, context: Any) -> dict[str, Any]:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(request.data)
            verdict = attempt(talosctl(), "validate", "--mode=cloud", "--config", file.name)
        if verdict.returncode != 0:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, verdict.stderr)
        config = next(yaml.safe_load_all(request.data))
        # Two of the fields that Talos up to 1.13 cannot change while it runs.
        reboots = any(config["machine"].get(key) != self.config["machine"].get(key) for key in ("env", "files"))
        if reboots and request.mode == NO_REBOOT:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "this config change can't be applied in immediate mode")
        mode = request.mode if request.mode != AUTO else REBOOT if reboots else NO_REBOOT
        if request.dry_run:
            lines = [yaml.safe_dump(it).splitlines() for it in (self.config, config)]
            return {"mode": mode, "mode_details": "\n".join(difflib.unified_diff(lines[0], lines[1]))}
        self.cluster.changes.append(f"{self.name} {'staged' if mode == STAGED else 'applied'}")
        self.config_on_disk = config
        if mode != STAGED:
            self.config = config
        return {"mode": mode}

    def reboot(self) -> None:
        self.cluster.changes.append(f"{self.name} rebooted")
        self.config = self.config_on_disk

    def upgrade(self, request: Any, _context: Any) -> dict[str, Any]:
        self.cluster.changes.append(f"{self.name} {'installed' if request.preserve else 'wiped for'} {request.image}")
        self.release = request.image.rsplit(":")[-1]
        return {}

    def logs(self, request: Any, _context: Any) -> Iterator[bytes]:
        lines = [f"{request.namespace}/{request.id} line {number}\n" for number in range(100)]
        for line in lines if request.tail_lines < 0 else lines[-request.tail_lines :]:
            yield message_types()["machine.Data"](bytes=line.encode()).SerializeToString()

    def read(self, request: Any, _context: Any) -> Iterator[bytes]:
        files = {"/proc/uptime": b"100.25 7.00\n", "/proc/sys/kernel/random/boot_id": f"{self.boot_id}\n".encode()}
        files |= {f"/proc/{name}": f"its {name}\n".encode() for name in ("version", "cmdline", "partitions", "modules")}
        yield message_types()["machine.Data"](bytes=files[request.path]).SerializeToString()

    def list_images(self, request: Any, _context: Any) -> Iterator[bytes]:
        for name, digest in self.images[request.containerd.namespace].items():
            yield message_types()["machine.Image"](name=name, digest=digest).SerializeToString()

    def take_image(self, requests: Iterator[Any], _context: Any) -> bytes:
        store = self.images[next(requests).containerd.namespace]
        with tarfile.open(fileobj=io.BytesIO(b"".join(it.image_chunk.bytes for it in requests)), mode="r:") as tar:

            def document(name: str) -> Any:
                return json.load(tar.extractfile(name) or io.BytesIO())

            (image,) = document("index.json")["manifests"]
            identity = document("blobs/" + image["digest"].replace(":", "/"))["config"]["digest"]
        store[image["annotations"]["io.containerd.image.name"]] = store[identity] = image["digest"]
        return b""

    def run_container(self, requests: Iterator[Any], context: Any) -> Iterator[bytes]:
        spec = next(requests).spec
        if spec.image_name not in self.images[spec.containerd.namespace]:
            context.abort(grpc.StatusCode.NOT_FOUND, "image not found")
        self.commands.append(list(spec.args))
        yield message_types()["machine.RunReply"](exit_code=0).SerializeToString()
