"""What snapshots and clusters leave behind on the hypervisor: layers, and libvirt's logs."""

from pathlib import Path

from harness import libvirt
from harness.lab import Lab
from harness.libvirt import POOL, virsh
from harness.programs import run
from harness.snapshots import expect_on_disk, write_disk

MIB = 1 << 20
LOGS = Path("/var/log/libvirt/qemu")


def start(lab: Lab) -> None:
    lab.write_small(node="memory: 1GiB, disks: [1GiB]")
    lab.up_to_boot()


def overwrite(byte: int) -> None:
    """The same 8 MiB, after the first."""
    command = f'qemu-io -d /machine/peripheral/virtio-disk1/virtio-backend "write -P {byte} 1M 8M"'
    virsh("qemu-monitor-command", "--hmp", "lab-cp-0", command)
    virsh("suspend", "lab-cp-0")
    virsh("resume", "lab-cp-0")


def layers_size() -> int:
    return sum(path.stat().st_blocks * 512 for path in POOL.glob("k8slab-layer.*"))


def test_rolling_snapshots_keep_no_data_that_was_overwritten(lab: Lab) -> None:
    start(lab)
    write_disk(77, "lab-cp-0")
    for byte in range(1, 5):
        overwrite(byte)
        for verb in ("save", "restore", "delete"):
            lab.run("snapshot", verb, "rolling")
        assert layers_size() < 10 * MIB
    listed = {it["name"]: it["users"] for it in lab.json("images", "list")["volumes"] if "layer" in it["name"]}
    assert set(listed) == {path.name for path in POOL.glob("k8slab-layer.*")}
    (pin,) = POOL.glob("k8slab-resumed.*")
    assert sorted(listed.values()) == [[pin.name], ["lab-cp-0.data0.qcow2"], ["lab-cp-0.qcow2"]]

    # Here each snapshot goes only once the next is there.
    lab.run("snapshot", "save", "round-4")
    for byte in range(5, 10):
        overwrite(byte)
        for verb in ("save", "restore"):
            lab.run("snapshot", verb, f"round-{byte}")
        lab.run("snapshot", "delete", f"round-{byte - 1}")
        assert layers_size() < 20 * MIB
    expect_on_disk(77, "lab-cp-0")
    expect_on_disk(9, "lab-cp-0", MIB)
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_chain_of_kept_snapshots_stays_short_and_each_keeps_its_data(lab: Lab) -> None:
    start(lab)
    depths = []
    for byte in range(1, 16):
        write_disk(byte, "lab-cp-0", byte * MIB)
        for verb in ("save", "restore"):
            lab.run("snapshot", verb, f"round-{byte}")
        depths.append(run("qemu-img", "info", "-U", "--backing-chain", POOL / "lab-cp-0.qcow2").count("image: "))
    assert depths == [*range(3, 17), 3]
    for byte in range(1, 16):
        expect_on_disk(byte, "lab-cp-0", byte * MIB)
    lab.run("snapshot", "restore", "round-13")
    expect_on_disk(13, "lab-cp-0", 13 * MIB)
    expect_on_disk(0, "lab-cp-0", 14 * MIB)


def test_down_removes_libvirts_logs_of_its_own_domains_only(lab: Lab) -> None:
    start(lab)
    (LOGS / "lab-cp-0.log.0").write_text("rotated")
    others = [LOGS / name for name in ("lab-cp-1.log", "lab-cp-0.log.log", "mine.log")]
    for path in others:
        path.write_text("of a domain that is not k8slab's")
    before = set(LOGS.iterdir())
    lab.run("down")
    assert before - set(LOGS.iterdir()) == {LOGS / "lab-cp-0.log", LOGS / "lab-cp-0.log.0"}
    assert virsh("pool-list", "--all", "--name").split() == ["default"]
