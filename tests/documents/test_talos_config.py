"""Real talosctl judges the machine configurations that k8slab makes."""

import base64
import fnmatch
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness.lab import Lab
from harness.private_registry import make_certificates
from harness.programs import EXAMPLES, run, talosctl

RELEASES = ["1.7", "1.8", "1.9", "1.10", "1.11", "1.12"]

# Every way in which ours differs from what `talosctl gen config` makes of the same secrets, with the reason.
INTENDED_DIFFERENCES = {
    "debug": "the default",
    "persist": "the default",
    "machine.install.*": "the disk image is already installed",
    "machine.ca.key": "empty on workers, where we leave it out",
    "cluster.ca.key": "the same",
    "cluster.clusterName": "talosctl leaves it out on the workers of older releases",
    "machine.certSANs": "loopback, for forwarded ports",
    "cluster.apiServer.certSANs": "the same; Talos adds the endpoint itself",
    "machine.network.*": "the host name, and interfaces by MAC",
    "machine.features.stableHostname": "the host name is set",
    "HostnameConfig.*": "the same",
    "machine.kubelet.nodeIP.*": "the first network, on a node with several",
    "cluster.etcd.advertisedSubnets": "the same",
    "machine.time.*": "a node must not wait for a time server without end",
    "TimeSyncConfig.*": "the same",
    "machine.features.hostDNS.*": "only a clone needs it, and forwarding to it breaks Cilium's DNS",
    "machine.nodeLabels.*/exclude-from-external-load-balancers": "it silences MetalLB on a small cluster",
    "cluster.apiServer.admissionControl": "as permissive as kubeadm, so that the same add-ons run",
    "cluster.apiServer.auditPolicy.*": "the default",
    "cluster.*.extraArgs.*": "the light tuning, for emulated nodes",
    "cluster.scheduler.resources.*": "the same",
    "cluster.discovery.*": "it goes through a public service",
}

FULL = """
    name: lab
    distro: talos
    talos: {version: "VERSION", timeServers: [10.17.3.1]}
    kubernetes: {cni: none, podSubnet: [10.244.0.0/16, "fd00:244::/56"]}
    mirrors:
      ghcr.io: http://10.17.3.1:5000
      docker.io: https://harbor.test/v2/hub
      quay.io: http://127.0.0.1:5000
    networks:
      - {name: main, mode: isolated, cidr: [10.17.3.0/24, "fd00:3::/64"], mtu: 1400, domain: lab.test}
      - {name: lan, mode: bridge, bridge: br0, cidr: 192.168.1.0/24}
    nodes:
      - {role: control-plane, count: 3, taints: ["a=b:NoSchedule"], interfaces: [main]}
      - role: worker
        labels: {tier: "on", node-role.kubernetes.io/worker: ""}
        taints: ["c:NoExecute"]
        disks: [1GiB, {size: 1GiB, mount: /var/mnt/data}]
        interfaces: [main, {network: lan, address: 192.168.1.9}]
    """

PATCHES = """
    machine:
      network:
        hostname: ""
        interfaces:
          - {deviceSelector: {hardwareAddr: "52:54:00:12:34:56"}, dhcp: false, vlans: [{vlanId: 7, mtu: 1400}]}
          - {interface: dummy0, dummy: true}
      certSANs: [more.example]
      sysctls: {vm.swappiness: "10"}
      features: {kubePrism: {port: 0, enabled: false}}
      files: [{path: /var/a, op: create, permissions: 0o644, content: "one\\ntwo\\n"}]
    cluster:
      network: {podSubnets: [10.244.0.0/16]}
      apiServer: {auditPolicy: {kind: Policy, rules: [{level: None}]}}
    ---
    machine:
      network:
        interfaces:
          - {deviceSelector: {hardwareAddr: "52:54:00:12:34:56"}, vlans: [{vlanId: 7, dhcp: true}, {vlanId: 8}]}
          - {interface: dummy0, $patch: delete}
      time: {$patch: delete}
    cluster:
      apiServer: {auditPolicy: {rules: [{level: Metadata}]}}
    ---
    {apiVersion: v1alpha1, kind: ExtensionServiceConfig, name: one, environment: [A=1]}
    ---
    {apiVersion: v1alpha1, kind: ExtensionServiceConfig, name: one, environment: [B=2]}
    ---
    {apiVersion: v1alpha1, kind: ExtensionServiceConfig, name: two, environment: [C=3]}
    """


def flatten(value: Any, path: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {path: value}
    return {
        key: leaf for name, item in value.items() for key, leaf in flatten(item, f"{path}.{name}".lstrip(".")).items()
    }


def fields_of(config: Path) -> dict[str, Any]:
    documents = yaml.safe_load_all(config.read_text())
    return {
        key: value
        for document in documents
        for key, value in flatten(document, document.get("kind", "") + document.get("name", "")).items()
    }


def validate_all(folder: Path, *flags: str) -> None:
    configs = list(folder.glob("*/user-data"))
    assert configs
    for config in configs:
        assert "is valid" in run(talosctl(), "validate", "--mode", "cloud", *flags, "--config", config)


def test_example_is_valid_and_as_described(lab: Lab) -> None:
    lab.run("render", EXAMPLES / "talos.yaml", "--out", "out")
    validate_all(lab.folder / "out", "--strict")
    last = lab.json("validate", EXAMPLES / "talos.yaml")["nodes"][-1]
    assert last["interfaces"] == [{"network": "main", "address": "10.17.3.222", "mac": "aa:bb:cc:11:20:22"}]
    fields = fields_of(lab.folder / "out/talos-cp-1/user-data")
    assert fields["machine.network.interfaces"][0]["vip"] == {"ip": "10.17.3.2"}
    assert fields["TimeSyncConfig.enabled"] is False
    assert "talos-cp-1.k8s.local" in fields["machine.certSANs"]


@pytest.mark.parametrize("release", [*RELEASES, "1.13"])
def test_every_setting_is_valid(lab: Lab, release: str) -> None:
    lab.write(FULL.replace("VERSION", release))
    lab.run("render", "--out", "out")
    validate_all(lab.folder / "out")
    worker = fields_of(lab.folder / "out/lab-worker-0/user-data")
    assert {key: value for key, value in worker.items() if "registries" in key or "nodeLabels" in key} == {
        "machine.registries.mirrors.ghcr.io.endpoints": ["http://10.17.3.1:5000"],
        "machine.registries.mirrors.docker.io.endpoints": ["https://harbor.test/v2/hub"],
        "machine.registries.mirrors.docker.io.overridePath": True,
        "machine.nodeLabels.tier": "on",
    }
    assert worker["machine.disks"] == [{"device": "/dev/vdc", "partitions": [{"mountpoint": "/var/mnt/data"}]}]
    assert worker["machine.kubelet.extraConfig.registerWithTaints"] == [{"key": "c", "effect": "NoExecute"}]
    servers = "TimeSyncConfig.ntp.servers" if release in ("1.12", "1.13") else "machine.time.servers"
    assert (worker["cluster.network.cni.name"], worker[servers]) == ("none", ["10.17.3.1"])
    assert not [key for key in worker if key.endswith(".key")]


@pytest.mark.parametrize(
    "patch, field, value",
    [
        ("kind: HostnameConfig, hostname: lab-cp-0, auto: off", "HostnameConfig.hostname", "lab-cp-0"),
        ("machine: {network: {hostname: lab-cp-0}}", "HostnameConfig.hostname", "lab-cp-0"),
        ("kind: TimeSyncConfig, ntp: {servers: [a.test]}", "TimeSyncConfig.ntp.servers", ["a.test"]),
        ("machine: {time: {servers: [a.test]}}", "machine.time.servers", ["a.test"]),
        (
            "kind: ResolverConfig, nameservers: [{address: 192.0.2.2}]",
            "ResolverConfig.nameservers",
            [{"address": "192.0.2.1"}, {"address": "192.0.2.2"}],
        ),
        ("machine: {network: {searchDomains: [a.test]}}", "machine.network.nameservers", ["192.0.2.1"]),
    ],
)
def test_a_patch_may_use_either_form_of_a_setting(lab: Lab, patch: str, field: str, value: Any) -> None:
    lab.write(
        f"""
        name: lab
        distro: talos
        talos: {{patches: [{{{"apiVersion: v1alpha1, " if patch.startswith("kind") else ""}{patch}}}]}}
        networks: [{{mode: bridge, bridge: br0, cidr: 192.0.2.0/24, dns: 192.0.2.1}}]
        nodes: [{{role: control-plane, interfaces: [{{address: 192.0.2.9}}]}}]
        """
    )
    lab.run("render", "--out", "out")
    validate_all(lab.folder / "out")
    assert fields_of(lab.folder / "out/lab-cp-0/user-data")[field] == value


@pytest.mark.parametrize(
    "talos, kept",
    [
        ("version: '1.11'", None),
        ("version: '1.12'", True),
        ("patches: [{machine: {install: {disk: /dev/vda}}}]", True),
        ("patches: [{machine: {install: {extraKernelArgs: [quiet]}}}]", None),
        ("patches: [{machine: {install: {grubUseUKICmdline: false}}}]", False),
    ],
)
def test_an_upgrade_keeps_the_images_kernel_arguments(lab: Lab, talos: str, kept: bool | None) -> None:
    lab.write(f"name: lab\ndistro: talos\ntalos: {{{talos}}}")
    lab.run("render", "--out", "out")
    validate_all(lab.folder / "out")
    assert fields_of(lab.folder / "out/lab-cp-0/user-data").get("machine.install.grubUseUKICmdline") is kept


def test_the_kubelet_sees_the_volumes_of_local_path(lab: Lab) -> None:
    lab.write("{name: lab, distro: talos, addons: [local-path], nodes: [{role: control-plane}]}")
    lab.run("render", "--out", "out")
    validate_all(lab.folder / "out")
    (mount,) = fields_of(lab.folder / "out/lab-cp-0/user-data")["machine.kubelet.extraMounts"]
    assert mount["source"] == mount["destination"] == "/var/local-path-provisioner"


def test_gates_registries_and_the_proxy_reach_talos(lab: Lab) -> None:
    make_certificates(lab.folder, "10.0.0.1")
    lab.write(
        """
        name: lab
        distro: talos
        kubernetes: {featureGates: {Gate: true}, runtimeConfig: {api/alpha: true}}
        networks: [{cidr: 10.17.3.0/24}]
        nodes: [{role: control-plane, disks: [{size: 1G, bus: scsi, serial: one, mount: /var/mnt/a}]}]
        registry: true
        logins: [{registry: docker.io, username: me, password: word}]
        caCertificates: ca.crt
        proxy: http://proxy.test:3128
        """
    )
    lab.run("render", "--out", "out")
    assert "is valid" in run(talosctl(), "validate", "--mode=cloud", "--config", lab.folder / "out/lab-cp-0/user-data")
    config, roots, *_ = yaml.safe_load_all((lab.folder / "out/lab-cp-0/user-data").read_text())
    machine, cluster = config["machine"], config["cluster"]
    for component in ("apiServer", "controllerManager", "scheduler", "proxy"):
        assert cluster[component]["extraArgs"]["feature-gates"] == "Gate=true"
    assert cluster["apiServer"]["extraArgs"]["runtime-config"] == "api/alpha=true"
    assert machine["kubelet"]["extraConfig"]["featureGates"] == {"Gate": True}
    assert machine["registries"]["mirrors"]["localhost:5001"]["endpoints"] == ["https://10.17.3.10:5001"]
    assert machine["registries"]["config"]["10.17.3.10:5001"]["tls"]["ca"] == cluster["ca"]["crt"]
    assert machine["registries"]["config"]["registry-1.docker.io"]["auth"] == {"auth": "bWU6d29yZA=="}
    assert machine["env"]["https_proxy"] == "http://proxy.test:3128" and "10.17.3.0/24" in machine["env"]["no_proxy"]
    assert machine["disks"][0]["device"] == "/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_one"
    assert roots["certificates"] == (lab.folder / "ca.crt").read_text()


def test_only_intended_differences_from_talosctls_own(lab: Lab) -> None:
    seen = set()
    for release in RELEASES:
        lab.write(f"name: lab\ndistro: talos\ntalos: {{version: '{release}'}}")
        lab.run("render", "--out", release)
        kubernetes = lab.json("validate")["kubernetes"]
        folder = lab.folder / release
        run(
            talosctl(),
            "gen",
            "config",
            "lab",
            kubernetes["endpoint"],
            "--with-secrets",
            folder / "talos-secrets.yaml",
            "--talos-version",
            f"v{release}",
            "--kubernetes-version",
            kubernetes["version"],
            "--with-docs=false",
            "--with-examples=false",
            "--output",
            folder / "theirs",
        )
        for node, file in {"lab-cp-0": "controlplane.yaml", "lab-worker-0": "worker.yaml"}.items():
            ours, theirs = fields_of(folder / node / "user-data"), fields_of(folder / "theirs" / file)
            for key in ours.keys() | theirs.keys():
                if ours.get(key) == theirs.get(key):
                    continue
                patterns = [pattern for pattern in INTENDED_DIFFERENCES if fnmatch.fnmatchcase(key, pattern)]
                assert (
                    patterns
                ), f"Talos {release}, {node}: {key} is {ours.get(key)!r}, and talosctl's {theirs.get(key)!r}"
                assert not key.endswith(".key") or not (ours.get(key) or theirs.get(key))
                seen.update(patterns)
    assert seen == set(INTENDED_DIFFERENCES)


def test_keys_have_the_labels_that_talos_1_7_reads(lab: Lab) -> None:
    lab.write("name: lab\ndistro: talos\nnodes: [{role: control-plane}]")
    lab.run("render", "--out", "out")
    fields = fields_of(lab.folder / "out/lab-cp-0/user-data")
    assert {
        key: base64.b64decode(value).split()[1].decode() for key, value in fields.items() if key.endswith(".key")
    } == {
        "machine.ca.key": "ED25519",
        "cluster.ca.key": "EC",
        "cluster.aggregatorCA.key": "EC",
        "cluster.etcd.ca.key": "EC",
        "cluster.serviceAccount.key": "RSA",
    }
    assert fields["cluster.allowSchedulingOnControlPlanes"] is True


def test_patches_merge_as_talosctl_merges_them(lab: Lab) -> None:
    # A release with one form of each setting, since k8slab chooses between two by the patches.
    cluster = "name: lab\ndistro: talos\ntalos: {version: '1.11'}\n"
    cluster += "nodes: [{role: control-plane, interfaces: [{mac: '52:54:00:12:34:56'}]%s}]"
    lab.run("render", lab.write(cluster % ""), "--out", "plain")
    patches = lab.write(PATCHES, "patches.yaml")
    lab.run("render", lab.write(cluster % ", talos: {patches: [patches.yaml]}"), "--out", "ours")

    flags = [
        f"--patch=@{lab.write(text, f'{number}.yaml')}"
        for number, text in enumerate(patches.read_text().split("---\n"))
    ]
    patched = lab.write(
        run(talosctl(), "machineconfig", "patch", lab.folder / "plain/lab-cp-0/user-data", *flags), "theirs.yaml"
    )
    # Through talosctl once more, so that both are spelt its way.
    ours = lab.write(
        run(
            talosctl(),
            "machineconfig",
            "patch",
            lab.folder / "ours/lab-cp-0/user-data",
            "--patch",
            "machine: {type: controlplane}",
        ),
        "ours.yaml",
    )

    def without_secrets(config: Path) -> dict[str, Any]:
        secret = (".crt", ".key", ".token", ".id", ".secret", "Secret")
        return {key: value for key, value in fields_of(config).items() if not key.endswith(secret)}

    assert without_secrets(ours) == without_secrets(patched)
    assert fields_of(ours)["ExtensionServiceConfigone.environment"] == ["A=1", "B=2"]
