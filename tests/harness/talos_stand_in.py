"""Plays Talos for the domains that `up` starts. Their own guests only halt.

For each running domain it reads the real seed volume, takes a real lease with the domain's MAC, and answers there. It
plays one cluster, which may be a clone.
"""

import contextlib
import re
import tempfile
import threading
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import urlsplit
from xml.etree import ElementTree

import yaml

from harness import libvirt
from harness.control_plane import ControlPlane
from harness.kubernetes_api import KubernetesApi, node_object
from harness.programs import attempt, run, serving
from harness.talos_api import TalosApi, TalosCluster

ApiKind = type[KubernetesApi] | type[ControlPlane]


def attribute(document: ElementTree.Element, path: str, name: str) -> str:
    element = document.find(path)
    assert element is not None, path
    return element.attrib[name]


def take_lease(bridge: str, mac: str) -> str:
    run("ip", "link", "add", "stand-in", "address", mac, "up", "type", "veth", "peer", "name", "stand-in-port")
    try:
        run("ip", "link", "set", "stand-in-port", "master", bridge, "up")
        said = attempt("busybox", "udhcpc", "-i", "stand-in", "-s", "/bin/true", "-nqC", "-T", 1, "-t", 60).stderr
    finally:
        run("ip", "link", "delete", "stand-in")
    lease = re.search(r"lease of (\S+) obtained", said)
    assert lease, said
    return lease[1]


class StandIn:
    def __init__(self, cluster: TalosCluster, api: ApiKind, stack: contextlib.ExitStack) -> None:
        self.api = api
        self.cluster = cluster
        self.stack = stack
        self.configs: dict[str, Any] = {}
        self.addresses: dict[str, str] = {}
        self.nodes: dict[str, Any] = {}
        self.serving: set[str] = set()
        self.apis: dict[str, TalosApi] = {}
        self.is_clone = False

    def hold(self, address: str) -> None:
        run("ip", "address", "add", f"{address}/32", "dev", "lo")
        self.stack.callback(run, "ip", "address", "delete", f"{address}/32", "dev", "lo")

    def boot(self, domain: str) -> None:
        xml = ElementTree.fromstring(libvirt.virsh("dumpxml", domain))
        if xml.find("devices/interface/target") is None:
            return
        seed = attribute(xml, "devices/disk[serial='seed']/source", "file")
        assert run("blkid", "--probe", "--output", "value", "--match-tag", "LABEL", seed).strip() == "CIDATA"
        config, *others = yaml.safe_load_all(run("bsdtar", "-xOf", seed, "user-data"))
        config["machine"]["network"].update(next((it for it in others if it["kind"] == "HostnameConfig"), {}))
        self.configs[domain] = config
        interfaces = xml.findall("devices/interface")
        if attribute(interfaces[-1], "source", "network").endswith(".access"):
            self.is_clone = True
            interfaces.reverse()
        self.addresses[domain] = take_lease(
            attribute(interfaces[0], "source", "bridge"), attribute(interfaces[0], "mac", "address")
        )
        self.hold(self.addresses[domain])

    def serve_what_can_be(self) -> None:
        control_plane = next((it for it in self.configs.values() if it["machine"]["type"] == "controlplane"), None)
        for domain, config in self.configs.items():
            # As on Talos, a worker has no certificate until a control plane is up to give it one.
            if (
                control_plane
                and domain not in self.serving
                and (self.cluster.founders or config["machine"]["type"] == "controlplane")
            ):
                self.serving.add(domain)
                api = TalosApi(self.cluster, config, control_plane["machine"]["ca"], self.addresses[domain])
                self.apis[domain] = api
                self.stack.callback(api.stop)
                self.nodes[api.name] = node_object(api.name)
        is_due = self.cluster.founders and self.cluster.kubernetes_starts
        if control_plane and is_due and "kubernetes" not in self.serving:
            self.serving.add("kubernetes")
            address = str(urlsplit(control_plane["cluster"]["controlPlane"]["endpoint"]).hostname)
            if self.is_clone:
                reached = self.addresses[min(self.addresses)]
                self.stack.callback(KubernetesApi(control_plane["cluster"]["ca"], reached, self.nodes, address).stop)
                return
            if address not in self.addresses.values():
                self.hold(address)
            self.stack.callback(self.api(control_plane["cluster"]["ca"], address, self.nodes).stop)

    def report_releases(self) -> None:
        """As the kubelets do, of themselves and of their static pods."""
        for api in self.apis.values():
            if api.name in self.nodes:
                release = api.config["machine"]["kubelet"]["image"].split(":")[1]
                self.nodes[api.name]["status"]["nodeInfo"]["kubeletVersion"] = release
            for key in ("apiServer", "controllerManager", "scheduler") if api.is_control_plane else ():
                image = api.config["cluster"][key]["image"]
                name = f"{re.split('[/:]', image)[1]}-{api.name}"
                self.nodes[name] = {**node_object(name), "kind": "Pod", "spec": {"containers": [{"image": image}]}}

    def obey_power_buttons(self, events: str) -> None:
        """Only of a node that awaits a reboot, so that a button that was pressed twice does not stop it again."""
        for domain, api in self.apis.items():
            if f"'{domain}'" in events and api.config is not api.config_on_disk:
                api.reboot()
                libvirt.virsh("destroy", domain)

    def watch(self, stop: threading.Event, only: str) -> None:
        listener = "stdbuf -oL virsh --connect qemu:///system qemu-monitor-event --event POWERDOWN --loop".split()
        with tempfile.NamedTemporaryFile("r") as events, serving(listener, Path(events.name)):
            while not stop.wait(0.1):
                for domain in set(libvirt.virsh("list", "--state-running", "--name").split()) - set(self.configs):
                    if domain.startswith(only):
                        self.boot(domain)
                self.serve_what_can_be()
                if self.api is KubernetesApi:
                    self.report_releases()
                self.obey_power_buttons(events.read())


@contextlib.contextmanager
def talos_stand_in(cluster: TalosCluster, api: ApiKind = KubernetesApi, only: str = "") -> Iterator[StandIn]:
    """For the domains whose names start with `only`."""
    with contextlib.ExitStack() as stack:
        stand_in, stop = StandIn(cluster, api, stack), threading.Event()
        watcher = threading.Thread(target=stand_in.watch, args=(stop, only))
        watcher.start()
        try:
            yield stand_in
        finally:
            stop.set()
            watcher.join()
