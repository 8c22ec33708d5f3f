"""The baseline: the cluster made with virsh, cloud-init and SSH, all machines booted together.

It has k8slab's image, programs, container images, sizes and kubeadm configuration, and nothing of its method.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable

import yaml

from harness import libvirt
from harness.lab import Lab
from harness.programs import PROJECT, Result, attempt, kubernetes_program, run

NODE_FILES = PROJECT / "bootstrap/kubeadm/node"
RUNTIME_FILES = PROJECT / "bootstrap/runtimes"
KUBEADM_PATCHES = "/etc/k8slab/patches/"
NODES = {"lab-cp-0": ("10.17.3.10", 2), "lab-worker-0": ("10.17.3.20", 1)}
CONTROL_PLANE, WORKER = NODES


def mac_of(name: str) -> str:
    return "52:54:00:17:03:" + NODES[name][0].rsplit(".", 1)[1]


def pod_subnet_of(name: str) -> str:
    return f"10.244.{list(NODES).index(name)}.0/24"


def until(works: Callable[[], bool]) -> None:
    for _ in range(600):
        if works():
            return
        time.sleep(2)
    raise TimeoutError


class ByHand:
    def __init__(self, lab: Lab) -> None:
        self.folder = lab.folder / "by-hand"
        lab.run("render", "--out", self.folder)
        pulled = lab.json("images", "pull")
        self.image, self.payload = self.folder / "image", self.folder / "payload"
        run("cp", pulled["image"], self.image)
        run("cp", pulled["payload"], self.payload)
        self.images = [download["name"] for download in pulled["downloads"]]
        self.is_emulated = 'type="qemu"' in (self.folder / CONTROL_PLANE / "domain.xml").read_text()
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key")

    def image_named(self, name: str) -> str:
        return str(next(image for image in self.images if f"/{name}:" in image))

    def ssh(self, name: str, command: str, text: str = "") -> Result:
        options = ["BatchMode=yes", "ConnectTimeout=20", "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null"]
        flags = [f"-o{option}" for option in options]
        return attempt("ssh", "-q", "-i", self.folder / "key", *flags, f"root@{NODES[name][0]}", command, input=text)

    def expect(self, name: str, command: str, text: str = "") -> str:
        result = self.ssh(name, command, text)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def installation(self, name: str) -> dict[str, Any]:
        bridge = {"type": "bridge", "bridge": "cni0", "isDefaultGateway": True, "hairpinMode": True}
        ipam = {"type": "host-local", "subnet": pod_subnet_of(name)}
        files = {
            "/etc/cni/net.d/10-pods.conflist": json.dumps(
                {"cniVersion": "1.0.0", "name": "pods", "plugins": [{**bridge, "ipam": ipam}]}
            ),
            "/etc/containerd/config.toml": (RUNTIME_FILES / "containerd.toml")
            .read_text()
            .replace("@PAUSE_IMAGE@", self.image_named("pause")),
        }
        units = {"containerd": RUNTIME_FILES / "runtime.service", "kubelet": NODE_FILES / "kubelet.service"}
        for unit, file in units.items():
            files[f"/etc/systemd/system/{unit}.service"] = file.read_text().replace("@SERVICE@", "containerd")
        files["/usr/local/lib/k8slab/runtime"] = (RUNTIME_FILES / "containerd.sh").read_text()
        for script in ("install-payload", "install-runtime"):
            files[f"/usr/local/lib/k8slab/{script}"] = (NODE_FILES / f"{script}.sh").read_text()
        if name == CONTROL_PLANE:
            files["/etc/k8slab/init.yaml"] = (self.folder / name / "kubeadm.yaml").read_text()
            seeded = yaml.safe_load((self.folder / name / "user-data").read_text())["write_files"]
            files |= {file["path"]: file["content"] for file in seeded if file["path"].startswith(KUBEADM_PATCHES)}
        return {
            "write_files": [{"path": path, "content": text, "permissions": "0755"} for path, text in files.items()],
            "runcmd": [
                "set -e; modprobe br_netfilter; sysctl -w net.ipv4.ip_forward=1",
                "/usr/local/lib/k8slab/install-runtime",
            ],
        }

    def make_seed(self, name: str, more: dict[str, Any]) -> Path:
        others = [other for other in NODES if other != name]
        routes = [{"to": pod_subnet_of(other), "via": NODES[other][0], "on-link": True} for other in others]
        ethernet = {"match": {"macaddress": mac_of(name)}, "dhcp4": True, "dhcp-identifier": "mac", "routes": routes}
        documents = {
            "meta-data": {"instance-id": name, "local-hostname": name},
            "network-config": {"version": 2, "ethernets": {"main": ethernet}},
            "user-data": {
                "disable_root": False,
                "ssh_authorized_keys": [(self.folder / "key.pub").read_text()],
                **more,
            },
        }
        for file, tree in documents.items():
            (self.folder / file).write_text("#cloud-config\n" + yaml.safe_dump(tree))
        seed = libvirt.POOL / f"{name}.iso"
        run("bsdtar", "--format=iso9660", "--options=volume-id=cidata", "-cf", seed, "-C", self.folder, *documents)
        return seed

    def start_network(self) -> None:
        hosts = "".join(f'<host mac="{mac_of(name)}" ip="{address}"/>' for name, (address, _) in NODES.items())
        network = f"""<network><name>by-hand</name><forward mode="route"/><bridge stp="off"/>
            <ip address="10.17.3.1" prefix="24"><dhcp>{hosts}</dhcp></ip></network>"""
        libvirt.virsh("net-create", "/dev/stdin", text=network)

    def start_machine(self, name: str, backing: Path, more: dict[str, Any]) -> None:
        disk = libvirt.POOL / f"{name}.qcow2"
        run("qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2", "-b", backing, disk, "20G")
        cpu = '<cpu mode="custom"><model>Westmere</model></cpu>' if self.is_emulated else '<cpu mode="maximum"/>'
        payload = f"""<disk type="file"><source file="{libvirt.POOL}/payload.iso"/><target dev="vdc"/>
            <serial>payload</serial><readonly/></disk>"""
        domain = f"""<domain type="{"qemu" if self.is_emulated else "kvm"}"><name>{name}</name>
            <memory unit="GiB">2</memory><vcpu>{NODES[name][1]}</vcpu>
            <os><type machine="q35">hvm</type></os><features><acpi/></features>{cpu}
            <devices>
              <disk type="file"><driver type="qcow2" cache="unsafe"/><source file="{disk}"/><target dev="vda"/></disk>
              <disk type="file"><source file="{self.make_seed(name, more)}"/><target dev="vdb"/><readonly/></disk>
              {payload if more else ""}
              <interface type="network"><source network="by-hand"/><mac address="{mac_of(name)}"/>
                <model type="virtio"/><rom enabled="no"/></interface>
              <serial type="pty"/><video><model type="vga"/></video>
              <rng model="virtio"><backend model="random">/dev/urandom</backend></rng>
            </devices></domain>"""
        libvirt.virsh("create", "/dev/stdin", text=domain)

    def wait_for_ssh(self, name: str) -> None:
        until(lambda: self.ssh(name, "true").returncode == 0)

    def join(self) -> None:
        config = yaml.safe_load((self.folder / WORKER / "kubeadm.yaml").read_text())
        endpoint, token = f"{NODES[CONTROL_PLANE][0]}:6443", config["discovery"]["tlsBootstrapToken"]
        by_token = {"apiServerEndpoint": endpoint, "token": token, "unsafeSkipCAVerification": True}
        config["discovery"] = {"bootstrapToken": by_token}
        self.expect(WORKER, "cat > join.yaml && kubeadm join --config join.yaml", yaml.safe_dump(config))

    def wait_until_ready(self) -> None:
        (self.folder / "admin.conf").write_text(self.expect(CONTROL_PLANE, "cat /etc/kubernetes/admin.conf"))
        kubectl = [kubernetes_program("kubectl"), "--kubeconfig", self.folder / "admin.conf"]
        kubectl += ["--cache-dir", self.folder, "--namespace", "kube-system"]
        run(*kubectl, "wait", "--for", "condition=Ready", "nodes", "--all", "--timeout", "10m")
        for workload in ("daemonset/kube-proxy", "deployment/coredns"):
            run(*kubectl, "rollout", "status", workload, "--timeout", "10m")

    def make_cluster(self, step: Callable[[str], None]) -> None:
        """Returns when k8slab's `up` would: with nodes, kube-proxy and CoreDNS all ready."""
        run("cp", self.image, libvirt.POOL / "image.qcow2")
        run("cp", self.payload, libvirt.POOL / "payload.iso")
        self.start_network()
        for name in NODES:
            self.start_machine(name, libvirt.POOL / "image.qcow2", self.installation(name))
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.wait_for_ssh, NODES))
            step("boot, to SSH")
            list(pool.map(lambda name: self.expect(name, "cloud-init status --wait || [ $? = 2 ]"), NODES))
        step("install")
        self.expect(CONTROL_PLANE, "kubeadm init --config /etc/k8slab/init.yaml")
        step("kubeadm init")
        self.join()
        step("kubeadm join")
        self.wait_until_ready()
        step("ready")

    def boot_one(self, baked: Path) -> None:
        """The floor."""
        self.start_network()
        self.start_machine(CONTROL_PLANE, baked, {})
        self.wait_for_ssh(CONTROL_PLANE)
