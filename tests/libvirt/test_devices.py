"""Disks on other buses, and mounted folders, as far as a real QEMU shows them without a guest that boots."""

from xml.etree import ElementTree

from harness import libvirt
from harness.lab import Lab
from harness.remote import URIS, remote_hypervisors


def test_disks_have_their_bus_and_serial_and_status_gives_their_paths(lab: Lab) -> None:
    scsi = ", ".join(["{size: 1GiB, bus: scsi}"] * 7)
    lab.write_small(node=f"disks: [{{size: 1GiB, bus: SCSI, serial: fast-1}}, 1GiB, {scsi}]")
    lab.up_to_boot()
    domain = ElementTree.fromstring(libvirt.virsh("dumpxml", "lab-cp-0"))
    devices = {disk.findtext("serial"): disk.find("target").get("dev") for disk in domain.iter("disk")}
    assert (devices["fast-1"], devices["data1"], devices["data8"], devices["seed"]) == ("sda", "vdb", "sdh", "vdc")
    assert {it.get("model") for it in domain.iterfind("devices/controller[@type='scsi']")} == {"virtio-scsi"}
    assert [disk["path"] for disk in lab.json("status")["nodes"][0]["disks"][:2]] == [
        "/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_fast-1",
        "/dev/disk/by-id/virtio-data1",
    ]


def test_nvme_is_given_or_refused_by_libvirts_release(lab: Lab) -> None:
    lab.write_small(node="disks: [{size: 1GiB, bus: nvme}]")
    if libvirt.release() < (11, 5):
        assert "`bus: nvme` needs libvirt 11.5" in lab.fails("up") and libvirt.everything() == set()
    else:
        lab.up_to_boot()
        assert "nvme0n1" in libvirt.virsh("domblklist", "lab-cp-0")


def test_mounts_say_what_they_rule_out(lab: Lab) -> None:
    (lab.folder / "a & b").mkdir()
    lab.write_small(node="mounts: [{source: a & b/, path: /src}]")
    with remote_hypervisors(lab.folder):
        assert "its hypervisor is another machine" in lab.fails("up", "--connect", URIS[0])
        assert libvirt.everything(URIS[0]) == set()
    assert "cannot have snapshots" in lab.up_to_boot()
    domain = ElementTree.fromstring(libvirt.virsh("dumpxml", "lab-cp-0"))
    assert domain.find("devices/filesystem/source").get("dir") == str(lab.folder / "a & b")
    assert "has `mounts`" in lab.fails("snapshot", "save", "clean")
    lab.run("down")
    assert libvirt.leftovers() == set()
