"""Real runs of every command that prints JSON. Each scene returns what was printed, by command."""

import contextlib
import json
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Iterator

from harness.guests import accepts
from harness.lab import Lab
from harness.programs import K8SLAB, run, wait_for
from harness.small_mirror import halting_disk, tar_gz
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in
from released.stored import SNAPSHOT, ReleasedLab, install_cache, install_cluster, save_memory

SSHD = Path("/usr/sbin/sshd")
KINDS = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def fields(value: Any, path: str = "") -> set[str]:
    """Every field, as in `.nodes[].name: string`, and once more without its type, which null does not tell."""
    found = {path, f"{path}: {KINDS[type(value)]}"} if value is not None else {path}
    if isinstance(value, dict):
        found = found.union(*(fields(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        found = found.union(*(fields(item, f"{path}[]") for item in value))
    return found


def answers(lab: Lab, *commands: str) -> dict[str, Any]:
    return {command: lab.json(*command.split()) for command in commands}


def write_new_talos(lab: Lab, image: str = "talos.img") -> None:
    (lab.folder / "talos.img").write_bytes(halting_disk())
    # The stand-in renews no lease, which `start` waits for if there is a CNI.
    lab.write(f"""
        name: new
        distro: talos
        image: {image}
        ttl: 1d
        ports: ["0:api"]
        kubernetes: {{cni: none}}
        nodes: [{{role: control-plane, cpus: 1, memory: 1GiB}}]
        """)


def files(lab: ReleasedLab) -> dict[str, Any]:
    install_cache(lab)
    lab.write(lab.text("k8slab.lock"), "k8slab.lock")
    lab.write("name: more\naddons: [local-path]", "more.yaml")
    lab.write("name: own\nregistry: true", "own.yaml")
    return {
        "doctor": json.loads(lab.attempt("doctor", "--json").stdout),
        **answers(
            lab, "version", "init", "validate lab.yaml", "validate talos.yaml", "validate more.yaml",
            "render lab.yaml --out rendered", "images pull lab.yaml --arch amd64", "images list",
            "bundle save lab.yaml --arch amd64", "bundle load lab.bundle", "validate own.yaml",
        ),
    }


def kubeadm(lab: ReleasedLab) -> dict[str, Any]:
    install_cluster(lab, "lab")
    return answers(
        lab, "plan lab.yaml", "status lab", "list", "inventory lab", "kubeconfig lab", "kubeconfig lab --output config",
        "images list", "down lab", "images prune",
    )


def forwarded_ports(lab: Lab) -> Any:
    command = [K8SLAB, "forward", "--json", "0:api"]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.environment, stdout=subprocess.PIPE) as forward:
        line = forward.stdout.readline()
        forward.terminate()
    return json.loads(line)


def talos(lab: Lab) -> dict[str, Any]:
    write_new_talos(lab)
    with talos_stand_in(TalosCluster()):
        up = lab.attempt("up", "--json")
        assert up.returncode == 0, up.stderr
        found = {"up": json.loads(up.stdout), "forward": forwarded_ports(lab)} | events_in(up.stderr.splitlines())
        found |= answers(
            lab, "status", "talosconfig", "talosconfig --merge", "snapshot save one", "snapshot list",
            "snapshot restore one", "snapshot delete one", "logs", "fault reboot cp-0", "fault unplug cp-0",
            "fault throttle cp-0 --disk 1MiB", "fault pause cp-0", "fault kill cp-0", "status new", "fault heal",
            "stop --timeout 0s", "start",
        )
        lab.edit("ttl: 1d", "ttl: 0s")
        lab.run("up")
    wait_for("it to expire", lambda: lab.json("gc", "--dry-run")["removed"])
    return found | answers(lab, "gc")


def clones(lab: ReleasedLab) -> dict[str, Any]:
    (domain,) = install_cluster(lab, "talos", running=True)
    save_memory(lab, "talos", domain)
    with talos_stand_in(TalosCluster(founders=["talos-cp-0"], release="v1.13.9")):
        return answers(
            lab, f"up --from talos/{SNAPSHOT} --name copy", "status copy", f"snapshot export {SNAPSHOT} talos",
            f"snapshot import {SNAPSHOT}.k8slab --name elsewhere",
        )


def events_in(lines: list[str]) -> dict[str, Any]:
    return {f"event {event['event']}": event for event in map(json.loads, lines)}


@contextlib.contextmanager
def endless_download(lab: Lab) -> Iterator["subprocess.Popen[str]"]:
    """An `up` whose image trickles in until it is interrupted."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Length", str(1 << 30))
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                while not over.wait(0.05):
                    self.wfile.write(bytes(4096))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        write_new_talos(lab, f"http://127.0.0.1:{server.server_port}/talos.img")
        del lab.environment["http_proxy"]
        with lab.start("up", "--json") as up:
            try:
                yield up
            finally:
                up.kill()
                over.set()


def interrupt_at(command: "subprocess.Popen[str]", **wanted: str) -> dict[str, Any]:
    """Presses Ctrl-C at the first such event, and returns that event once the command has ended."""
    event = next(event for event in map(json.loads, command.stderr) if wanted.items() <= event.items())
    command.send_signal(signal.SIGINT)
    command.stderr.read()
    command.wait()
    return event


def events(lab: Lab) -> dict[str, Any]:
    error = events_in(lab.fails("status", "nothing", "--json").splitlines())
    with endless_download(lab) as up:
        return error | {"event progress": interrupt_at(up, event="progress")}


@contextlib.contextmanager
def sshd_as_the_nodes(lab: ReleasedLab) -> Iterator[None]:
    """Answers for `lab` with its stored keys. It carries out `exit 7` alone, and says yes to anything else."""
    install_cluster(lab, "lab", running=True)
    secrets = lab.stored("lab/folder/secrets.json")["secrets"]
    login = lab.write(secrets["ssh/login.pub"], "authorized_keys")
    script = lab.write('[ "$SSH_ORIGINAL_COMMAND" != "exit 7" ] || exit 7\ncat > /dev/null\n', "node.sh")
    Path("/run/sshd").mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        for node in lab.stored("answers.json")["status lab"]["nodes"]:
            address, key = node["addresses"][0], lab.write(secrets[f"ssh/host/{node['name']}"], node["name"])
            key.chmod(0o600)
            run("ip", "address", "add", f"{address}/32", "dev", "lo")
            stack.callback(run, "ip", "address", "delete", f"{address}/32", "dev", "lo")
            options = [f"ListenAddress={address}", f"AuthorizedKeysFile={login}", f"ForceCommand=sh {script}"]
            options += ["StrictModes=no", "UsePAM=yes", "PasswordAuthentication=no", "PidFile=none", "LogLevel=FATAL"]
            command = [SSHD, "-De", "-f", "/dev/null", "-h", key, *(f"-o{option}" for option in options)]
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
            wait_for("sshd", lambda: accepts(address, 22))
        yield


def over_ssh(lab: ReleasedLab) -> dict[str, Any]:
    """Also expects `ssh` to pass on its command's exit code, which spares starting the nodes again."""
    manifest = [{"Config": "a" * 64 + ".json", "RepoTags": ["app:1"]}]
    (lab.folder / "app.tar").write_bytes(tar_gz({"manifest.json": json.dumps(manifest).encode()}))
    with sshd_as_the_nodes(lab):
        lab.fails("ssh", "worker-0", "--", "exit 7", code=7)
        return answers(lab, "load app.tar lab", "cp lab.yaml worker-0:/srv")


SCENES = {scene.__name__: scene for scene in (files, kubeadm, talos, clones, events, over_ssh)}
