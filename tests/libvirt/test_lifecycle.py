import json
import shlex
import shutil
import signal
import subprocess

import yaml

from harness import libvirt
from harness.lab import Lab
from harness.libvirt import virsh
from harness.programs import K8SLAB, kubernetes_program, run, wait_for
from harness.small_mirror import CONSOLE_TEXT, halting_disk
from harness.talos_api import TalosCluster
from harness.talos_stand_in import talos_stand_in

ONE_NODE = {
    "domain lab-cp-0",
    "network lab-main",
    "volume lab.payload.iso",
    *(f"volume lab-cp-0.{name}" for name in ("qcow2", "seed.iso", "console.log")),
}


def capacity(volume: str) -> int:
    return int(
        json.loads(run("qemu-img", "info", "--force-share", "--output=json", libvirt.POOL / volume))["virtual-size"]
    )


def test_guest_that_never_boots_is_explained_and_a_second_up_changes_nothing(lab: Lab) -> None:
    lab.write_small(node="interfaces: [{mac: '52:54:00:12:34:56'}]")
    lab.up_to_boot()
    assert libvirt.everything() == ONE_NODE
    before = libvirt.definitions()
    wait_for("the console", lambda: CONSOLE_TEXT in (libvirt.POOL / "lab-cp-0.console.log").read_text())

    error = lab.up_to_boot()
    for part in (
        "lab-cp-0: wait for its lease",
        "52:54:00:12:34:56",
        "lab-cp-0 is running",
        CONSOLE_TEXT,
        "k8slab console",
    ):
        assert part in error
    assert libvirt.definitions() == before


def test_secrets_are_private(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot("--verbose")
    folder = lab.folder / "k8slab/state/clusters/lab"
    assert folder.stat().st_mode & 0o777 == 0o700
    assert {(folder / name).stat().st_mode & 0o777 for name in ("secrets.json", "kubeconfig", "id_ed25519")} == {0o600}
    assert (libvirt.POOL / "lab-cp-0.seed.iso").stat().st_mode & 0o777 == 0o600


def test_interrupt_says_how_to_go_on_and_a_second_command_names_the_holder(lab: Lab) -> None:
    lab.write_small()
    options = {"cwd": lab.folder, "env": lab.environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([K8SLAB, "up"], **options) as up:
        next(line for line in up.stderr if "node image: bake" in line)
        with subprocess.Popen([K8SLAB, "down"], **options) as down:
            assert f"waiting for process {up.pid}" in down.stderr.readline()
            up.send_signal(signal.SIGINT)
            assert "Run the command again" in up.stderr.read()
    assert (up.returncode, down.returncode) == (130, 0)
    assert libvirt.everything() == set()


def test_down_needs_no_folder_and_spares_a_cluster_with_a_longer_name(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot("--name", "lab-2")
    other = libvirt.everything()
    lab.up_to_boot()
    shutil.rmtree(lab.folder / "k8slab/state")
    assert "its keys are not in" in lab.fails("up")
    assert [cluster["name"] for cluster in lab.json("list")] == ["lab", "lab-2"]
    lab.run("down", "lab")
    assert libvirt.everything() == other
    assert lab.json("down")["domains"] == []


def test_down_removes_a_stopped_uefi_node_with_a_snapshot_and_a_managed_save(lab: Lab) -> None:
    lab.write_small("autostart: true\nnetworks: [{allow: []}]", "vm: {firmware: uefi}, disks: [1GiB]")
    lab.up_to_boot()
    assert virsh("list", "--autostart", "--name") == "lab-cp-0"
    virsh("destroy", "lab-cp-0")
    virsh("snapshot-create-as", "lab-cp-0", "mine")
    virsh("start", "--paused", "lab-cp-0")
    virsh("managedsave", "lab-cp-0")
    virsh("pool-destroy", "default")
    lab.run("down")
    assert libvirt.everything() == set()
    assert not list(libvirt.POOL.parent.glob("qemu/nvram/*"))


def test_copy_of_a_node_is_the_users(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    virsh("destroy", "lab-cp-0")
    virsh("domrename", "lab-cp-0", "mine")
    lab.run("down")
    assert libvirt.everything() == {"domain mine"}


def test_what_was_deleted_by_hand_is_noticed_and_rebuilt(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    virsh("vol-delete", "--pool", "default", "lab-cp-0.qcow2")
    assert lab.plan() == ["rebuild lab-cp-0"]
    lab.up_to_boot()
    assert libvirt.everything() == ONE_NODE

    disk = (libvirt.POOL / "lab-cp-0.qcow2").stat()
    virsh("destroy", "lab-cp-0")
    virsh("undefine", "lab-cp-0")
    virsh("vol-delete", "--pool", "default", "lab.payload.iso")
    assert lab.plan() == ["rebuild lab-cp-0"]
    lab.up_to_boot()
    assert libvirt.everything() == ONE_NODE
    assert (libvirt.POOL / "lab-cp-0.qcow2").stat().st_mtime_ns == disk.st_mtime_ns

    virsh("destroy", "lab-cp-0")
    virsh("undefine", "lab-cp-0")
    lab.run("down")
    assert libvirt.everything() == set()


def test_stopped_node_gets_new_hardware(lab: Lab) -> None:
    lab.write_small(node="disks: [1GiB, 3GiB]")
    lab.up_to_boot()
    lab.run("stop", "--timeout", "0s")
    lab.write_small(node="memory: 3GiB, disk: 30GiB, disks: [2GiB]")
    assert lab.plan() == ["remove lab-cp-0: /dev/vdc", "change lab-cp-0", "start lab-cp-0"]
    assert "Pass --yes" in lab.fails("up")
    lab.up_to_boot("--yes")
    assert f">{3 << 20}</memory>" in virsh("dumpxml", "lab-cp-0")
    assert (capacity("lab-cp-0.qcow2"), capacity("lab-cp-0.data0.qcow2")) == (30 << 30, 2 << 30)
    assert libvirt.everything() == ONE_NODE | {"volume lab-cp-0.data0.qcow2"}


def test_deleting_the_first_of_two_like_disks_keeps_the_second(lab: Lab) -> None:
    lab.write_small(node="disks: [1GiB, 1GiB]")
    lab.up_to_boot()
    lab.run("stop", "--timeout", "0s")
    run("qemu-io", "-c", "write -P 7 0 64k", second := libvirt.POOL / "lab-cp-0.data1.qcow2")
    lab.write_small(node="disks: [1GiB]")
    assert "not clear which of them is to go" in lab.fails("up", "--yes")

    lab.write_small(node="disks: [{name: logs, size: 1GiB}, {name: kept, size: 1GiB}]")
    lab.up_to_boot()
    lab.run("stop", "--timeout", "0s")
    lab.write_small(node="disks: [{name: kept, size: 1GiB}]")
    assert "remove lab-cp-0: /dev/vdb: logs, 1 GiB" in lab.fails("up")
    for flags in (["--yes"], []):
        lab.up_to_boot(*flags)
        assert libvirt.everything() == ONE_NODE | {"volume lab-cp-0.data1.qcow2"}
        assert f"vdb {second}" in " ".join(virsh("domblklist", "lab-cp-0").split())
        run("qemu-io", "-U", "-r", "-c", "read -P 7 0 64k", second)
        virsh("destroy", "lab-cp-0")
        virsh("undefine", "lab-cp-0")


def test_merge_during_up_is_undone_by_down(lab: Lab) -> None:
    lab.environment["KUBECONFIG"] = str(elsewhere := lab.folder / "elsewhere")
    (lab.folder / "talos.img").write_bytes(halting_disk())
    lab.write("name: lab\ndistro: talos\nimage: talos.img\nnodes: [{role: control-plane, memory: 1GiB}]")
    with lab.start("up") as up:
        next(line for line in up.stderr if "wait for its lease" in line)
        lab.run("kubeconfig", "--merge")
        with talos_stand_in(TalosCluster()):
            up.stderr.read()
    del lab.environment["KUBECONFIG"]
    lab.run("down")
    assert up.returncode == 0 and "k8slab-lab" not in elsewhere.read_text()


def test_changes_that_cannot_be_made_in_place_are_refused_together(lab: Lab) -> None:
    lab.write_small()
    lab.up_to_boot()
    before = libvirt.definitions()
    lab.write_small("networks: [{mtu: 1400}]\ncloudInit: {packages: [git]}", "disk: 10GiB")
    lab.edit("version: 1.34.3", "version: 1.36, podSubnet: 10.200.0.0/16")
    error = lab.fails("up")
    for reason in (
        "mtu none -> 1400",
        "--rebuild lab-cp-0",
        "cannot shrink",
        "to 1.35 first",
        "10.244.0.0/16 -> 10.200.0.0/16",
    ):
        assert reason in error
    assert libvirt.definitions() == before

    lab.write_small("cloudInit: {packages: [git]}")
    lab.up_to_boot("--rebuild", "cp-0", "--yes")
    assert "git" in run("bsdtar", "-xOf", libvirt.POOL / "lab-cp-0.seed.iso", "user-data")


def test_blank_machine_boots_from_the_network(lab: Lab) -> None:
    lab.write_small(
        "  - {role: machine, image: none, cpus: 1, memory: 256, vm: {boot: [network], machine: pc}}\n"
        "networks: [{cidr: 10.17.3.0/24}]"
    )
    lab.up_to_boot()
    assert "backing file" not in run("qemu-img", "info", "--force-share", libvirt.POOL / "lab-machine-0.qcow2")
    wait_for("the boot ROM's lease", lambda: "10.17.3.20/24" in virsh("net-dhcp-leases", "lab-main"))


def test_merge_keeps_other_contexts_and_down_undoes_it(lab: Lab) -> None:
    theirs = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "work",
        "clusters": [{"name": "work", "cluster": {"server": "https://work.example"}}],
        "users": [{"name": "work", "user": {"token": "0123"}}],
        "contexts": [{"name": "work", "context": {"cluster": "work", "user": "work"}}],
    }
    (lab.folder / ".kube").mkdir()
    (config := lab.folder / ".kube/config").symlink_to(lab.write(yaml.safe_dump(theirs), "dotfile"))
    lab.write_small()
    lab.up_to_boot()
    assert yaml.safe_load(config.read_text()) == theirs

    for _ in range(2):
        lab.run("kubeconfig", "--merge")
    kubectl = [kubernetes_program("kubectl"), "--kubeconfig", config, "config"]
    assert run(*kubectl, "get-contexts", "-o", "name").split() == ["k8slab-lab", "work"]
    assert run(*kubectl, "current-context").strip() == "k8slab-lab"
    lab.run("down")
    assert config.is_symlink() and yaml.safe_load(config.read_text()) == theirs


def test_inventory_is_one_that_ansible_reads(lab: Lab) -> None:
    lab.write_small("networks: [{cidr: 10.17.3.0/24}]")
    lab.up_to_boot()
    inventory = json.loads(run("ansible-inventory", "--list", "-i", lab.write(lab.run("inventory"), "hosts.yml")))
    assert inventory["control_plane"]["hosts"] == ["lab-cp-0"]
    host = inventory["_meta"]["hostvars"]["lab-cp-0"]
    assert (host["ansible_host"], host["ansible_user"]) == ("10.17.3.10", "k8slab")
    assert "StrictHostKeyChecking=yes" in host["ansible_ssh_common_args"]
    # So whatever key the user's own known_hosts has for this address plays no part.
    settings = run("ssh", "-G", *shlex.split(host["ansible_ssh_common_args"]), "10.17.3.10").splitlines()
    assert f"userknownhostsfile {lab.folder}/k8slab/state/clusters/lab/known_hosts" in settings
    assert "globalknownhostsfile /dev/null" in settings
    assert "serveraliveinterval 15" in settings
