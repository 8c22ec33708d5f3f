import pytest

from harness import libvirt
from harness.lab import Lab
from harness.libvirt import virsh
from harness.programs import mounted, run
from harness.small_mirror import halting_disk
from harness.talos_stand_in import take_lease

ROUTED = "networks: [{name: main, mode: route, cidr: 10.17.3.0/24}]"
EXISTING = "networks: [{existing: office}]"


def define_domain(name: str, devices: str = "") -> None:
    virsh(
        "define",
        "/dev/stdin",
        text=f"""<domain type="qemu"><name>{name}</name><memory>65536</memory>
        <os><type>hvm</type></os><devices>{devices}</devices></domain>""",
    )


def define_office(hosts: str = "") -> None:
    virsh(
        "net-define",
        "/dev/stdin",
        text=f"""<network><name>office</name><bridge name="office" stp="off"/>
        <ip address="10.17.3.1" netmask="255.255.255.0">
        <dhcp><range start="10.17.3.2" end="10.17.3.254"/>{hosts}</dhcp></ip>
        </network>""",
    )
    virsh("net-start", "office")


def refusal(lab: Lab) -> str:
    before = libvirt.everything(), libvirt.definitions()
    error = lab.fails("up")
    assert (libvirt.everything(), libvirt.definitions()) == before
    return error


def test_foreign_objects_are_all_named_and_left_alone(lab: Lab) -> None:
    define_domain("lab-cp-0")
    virsh("net-define", "/dev/stdin", text="<network><name>lab-main</name></network>")
    virsh("pool-create-as", "default", "dir", "--target", libvirt.POOL)
    virsh("vol-create-as", "default", "lab-cp-0.qcow2", "1M")
    lab.write_small()
    error = refusal(lab)
    for name in ("domain lab-cp-0", "network lab-main", "volume lab-cp-0.qcow2"):
        assert f"the {name} exists and is not this cluster's" in error
    lab.run("down")
    assert libvirt.everything() == {"domain lab-cp-0", "network lab-main", "volume lab-cp-0.qcow2"}


def test_mac_of_another_domain_is_refused(lab: Lab) -> None:
    define_domain("mail", '<interface type="user"><mac address="52:54:00:12:34:56"/></interface>')
    lab.write_small(node="interfaces: [{mac: '52:54:00:12:34:56'}]")
    assert "belongs to the domain mail" in refusal(lab)


def test_subnet_inside_a_host_route_is_refused_and_an_open_one_avoids_it(lab: Lab) -> None:
    run("ip", "link", "add", "vpn", "up", "type", "bridge")
    try:
        run("ip", "address", "add", "10.0.0.4/8", "dev", "vpn")
        lab.write_small(ROUTED)
        assert "10.17.3.0/24, overlaps the host's route on vpn, 10.0.0.0/8" in refusal(lab)
        lab.write_small()
        assert "kubernetes.podSubnet 10.244.0.0/16 overlaps the host's route" in lab.up_to_boot()
        assert lab.json("status")["nodes"][0]["addresses"][0].startswith("172.29.")
        lab.run("down")
        run("ip", "route", "add", "fd00:17::/32", "dev", "vpn", "table", "52")
        lab.write_small('networks: [{cidr: [172.29.3.0/24, "fd00:17:3::/64"]}]')
        assert "overlaps the host's route on vpn, fd00:17::/32" in refusal(lab)
    finally:
        run("ip", "link", "delete", "vpn")


def test_subnets_of_libvirts_networks_are_refused(lab: Lab) -> None:
    define_office()
    lab.write_small(ROUTED)
    assert "overlaps libvirt's network office" in refusal(lab)
    lab.write_small()
    lab.edit("kubernetes: {", "kubernetes: {podSubnet: 10.17.0.0/16, ")
    assert "kubernetes.podSubnet 10.17.0.0/16 overlaps libvirt's network office" in refusal(lab)


def test_too_little_memory(lab: Lab) -> None:
    lab.write_small(node="memory: 900TiB")
    assert "the nodes need 900 TiB of memory" in refusal(lab)


def test_too_little_pool_space(lab: Lab) -> None:
    (folder := lab.folder / "small").mkdir()
    with mounted("-t", "tmpfs", "-o", "size=64m", "tmpfs", folder):
        virsh("pool-create-as", "small", "dir", "--target", folder)
        lab.write_small("libvirt: {pool: small}")
        assert "in the pool small" in refusal(lab)


def test_disk_smaller_than_the_image(lab: Lab) -> None:
    (lab.folder / "big.img").write_bytes(halting_disk(8 << 20))
    lab.write_small("image: big.img", "disk: 4MiB")
    assert "lab-cp-0 has a disk of 4 MiB, but the image needs 8 MiB" in refusal(lab)


def test_unreachable_libvirt_says_what_to_do(lab: Lab) -> None:
    lab.write_small()
    assert "systemctl start libvirtd" in lab.fails("up", "--connect", f"qemu:///system?socket={lab.folder}/none")


def test_pool_that_qemu_cannot_enter_is_explained(lab: Lab) -> None:
    lab.folder.chmod(0o700)
    virsh("pool-define-as", "private", "dir", "--target", lab.folder / "pool")
    lab.write_small("libvirt: {pool: private}")
    assert "search (x) permission" in lab.fails("up")
    lab.run("down")
    assert libvirt.everything() == set()


@pytest.mark.parametrize("owner", ["default", "images"])
def test_inactive_pool_on_the_default_folder_is_used(lab: Lab, owner: str) -> None:
    virsh("pool-define-as", owner, "dir", "--target", libvirt.POOL)
    lab.write_small()
    lab.up_to_boot()
    assert virsh("pool-list", "--all", "--name").split() == [owner]
    lab.run("down")
    assert libvirt.everything() == set()


def test_existing_network_gets_and_loses_only_our_entries(lab: Lab) -> None:
    define_office('<host mac="52:54:00:00:00:01" name="printer" ip="10.17.3.10"/>')
    before = virsh("net-dumpxml", "office"), virsh("net-dumpxml", "--inactive", "office")
    lab.write_small(EXISTING, "interfaces: [{address: 10.17.3.10}]")
    assert "has an entry for 10.17.3.10 (printer 52:54:00:00:00:01)" in refusal(lab)

    lab.write_small(EXISTING)
    for _ in range(2):
        lab.up_to_boot()
        for xml in (virsh("net-dumpxml", "office"), virsh("net-dumpxml", "--inactive", "office")):
            assert xml.count("name='lab-cp-0' ip='10.17.3.254'") == xml.count("<hostname>lab-cp-0<") == 1
    lab.run("down")
    assert (virsh("net-dumpxml", "office"), virsh("net-dumpxml", "--inactive", "office")) == before


def test_stale_entry_of_ours_is_replaced(lab: Lab) -> None:
    define_office('<host mac="52:54:00:12:34:56" name="lab-cp-0" ip="10.17.3.99"/>')
    lab.write_small(EXISTING, "interfaces: [{address: 10.17.3.50, mac: '52:54:00:12:34:56'}]")
    lab.up_to_boot()
    assert take_lease("office", "52:54:00:12:34:56") == "10.17.3.50"


def test_lease_of_another_mac_is_named(lab: Lab) -> None:
    define_office()
    address = take_lease("office", "52:54:00:00:00:02")
    lab.write_small(EXISTING, f"interfaces: [{{address: {address}}}]")
    assert f"needs {address}, which is leased to 52:54:00:00:00:02 until" in refusal(lab)


def test_emulation_and_a_routed_network_are_explained(lab: Lab) -> None:
    lab.write_small(ROUTED)
    said = lab.attempt("plan").stderr
    assert "guests are emulated" in said and "ip route add 10.17.3.0/24 via" in said
    lab.write_small("libvirt: {accel: kvm}")
    assert "KVM cannot work" in refusal(lab)
