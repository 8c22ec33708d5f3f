"""What a real libvirt and QEMU make of special hardware. The guests only halt."""

import json
from typing import Any

from harness import libvirt
from harness.lab import Lab
from harness.programs import KUBERNETES
from harness.snapshots import note_as_finished


def ask_qemu(command: str, domain: str = "lab-cp-0", **arguments: str) -> Any:
    request = json.dumps({"execute": command, "arguments": arguments})
    return json.loads(libvirt.virsh("qemu-monitor-command", domain, request))["return"]


def test_cells_an_iommu_a_tpm_and_secure_boot_start_and_leave_nothing(lab: Lab) -> None:
    vm = "vm: {numa: 2, iommu: true, tpm: true, secureBoot: true}"
    cards = "interfaces: [a, {network: b, model: e1000e, numa: 1}]"
    lab.write_small("networks: [{name: a}, {name: b}]", f"{vm}, {cards}")
    lab.edit("cpus: 1", "cpus: {sockets: 2}")
    lab.up_to_boot()
    assert [cpu["props"]["node-id"] for cpu in ask_qemu("query-cpus-fast")] == [0, 1]
    assert ask_qemu("query-tpm")[0]["model"] == "tpm-crb"
    definition = libvirt.virsh("dumpxml", "lab-cp-0")
    assert "<node>1</node>" in definition and "secure='yes'" in definition and "intremap='on'" in definition
    lab.edit(", tpm: true, secureBoot: true", "")
    lab.up_to_boot("--rebuild", "cp-0", "--yes")
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_a_shared_disk_outlives_a_node_and_rules_snapshots_out(lab: Lab) -> None:
    group = "cpus: 1, disks: [{name: san, size: 1GiB, shared: true}]"
    nodes = f"[{{role: control-plane, {group}}}, {{role: worker, memory: 512, {group}}}]"
    lab.write(f"name: lab\nkubernetes: {{version: {KUBERNETES}}}\nnodes: {nodes}")
    lab.up_to_boot()
    for domain in ("lab-cp-0", "lab-worker-0"):
        assert "lab.san.shared" in libvirt.virsh("domblklist", domain)
    assert "a shared disk" in lab.fails("snapshot", "save", "clean")
    lab.edit("worker,", "worker, count: 0,")
    assert "remove volume lab.san.shared" not in lab.plan()
    lab.edit(group, "cpus: 1")
    assert "remove volume lab.san.shared" in lab.plan() and "--yes" in lab.attempt("up").stderr
    lab.run("down")
    assert libvirt.leftovers() == set()


def test_a_disk_fails_and_is_pulled_out_until_it_is_healed(lab: Lab) -> None:
    lab.write_small(node="disks: [1GiB, {name: data, size: 1GiB, bus: scsi}]")
    lab.up_to_boot()

    def broken() -> int:
        return sum(it["inserted"]["drv"] == "blkdebug" for it in ask_qemu("query-block") if "inserted" in it)

    assert "it has vdb, data" in lab.fails("fault", "eject", "cp-0", "--disk", "other", code=2)
    for _ in range(2):
        lab.run("fault", "io-errors", "cp-0")
    assert broken() == 2 and "io-errors" in lab.fails("snapshot", "save", "clean")
    lab.run("fault", "eject", "cp-0", "--disk", "Data")
    assert "data1" not in libvirt.virsh("domblklist", "lab-cp-0")
    lab.run("fault", "heal")
    assert "data1" in libvirt.virsh("domblklist", "lab-cp-0") and broken() == 0
    lab.run("snapshot", "save", "clean")


def test_a_patch_of_the_xml_is_shown_checked_and_kept_from_clones(lab: Lab) -> None:
    patch = """<domain><description>${text}</description><features><hap state="off"/></features>
        <devices><disk><driver io="threads"/><target dev="vda"/></disk><smartcard mode="hots"/></devices></domain>"""
    lab.write("\ufeff" + patch.replace("\n", "\r\n"), "patch.xml")
    lab.write_small("vars: {text: '</description>&'}", "vm: {xml: patch.xml}")
    assert "libvirt refuses lab-cp-0 with its `vm.xml`" in lab.fails("plan") and libvirt.leftovers() == set()
    lab.edit('<smartcard mode="hots"/>', "<memory-nonsense/>", "patch.xml")
    assert "validate" in lab.fails("plan")
    arguments = "<qemu:commandline><qemu:arg value='-enable-sync-profile'/></qemu:commandline>"
    lab.edit("<memory-nonsense/></devices>", "</devices>" + arguments, "patch.xml")
    lab.run("render", "--out", "rendered")
    assert 'io="threads"' in (lab.folder / "rendered/lab-cp-0/domain.xml").read_text()
    lab.up_to_boot()
    assert libvirt.virsh("desc", "lab-cp-0") == "</description>&"
    note_as_finished(lab)
    lab.run("snapshot", "save", "clean")
    assert "arguments for QEMU" in lab.fails("up", "--from", "lab/clean", "--name", "copy")


def test_plan_says_what_the_host_lacks(lab: Lab) -> None:
    lab.write_small(node="interfaces: [{model: igb}]")
    result = lab.attempt("plan")
    assert ("`model: igb` needs libvirt 9.3 and QEMU 8.0" in result.stderr) == (libvirt.release() < (9, 3))
