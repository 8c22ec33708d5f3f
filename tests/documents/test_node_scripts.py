"""Scripts that run on the nodes, tried where they need no node."""

import time

import yaml

from harness.lab import Lab
from harness.programs import PROJECT, run


def test_clock_is_set_by_a_timestamp_which_every_date_reads_alike() -> None:
    script = (PROJECT / "snapshots/set-clock.sh").read_text()
    earliest = time.time()
    # The function keeps this machine's clock as it is.
    shown = run("bash", "-c", 'date() { command date --date "$2" +%s.%N; }\n' + script, "set-clock", -3600_500_000)
    assert earliest - 0.001 < float(shown) + 3600.5 < time.time()


def test_keepalived_is_given_the_interface_that_has_the_nodes_address(lab: Lab) -> None:
    lab.write("name: lab\nnetworks: [{cidr: 10.17.3.0/24}]\nkubernetes: {vip: 10.17.3.2, vipHolder: keepalived}")
    lab.run("render", "--out", "out")
    assert "set-name" not in (lab.folder / "out/lab-cp-0/network-config").read_text()
    written = yaml.safe_load((lab.folder / "out/lab-cp-0/user-data").read_text())["write_files"]
    files = {file["path"]: file["content"] for file in written}
    script, address = files["/etc/systemd/system/kubelet.service.d/k8slab-vip.conf"].split("=")[1].split()
    config = lab.write(files["/etc/k8slab/keepalived.conf"], "keepalived.conf")
    interfaces = """
        ip link add enp1s0 type veth peer name enp2s0
        ip address add 10.17.3.100/24 dev enp1s0
        ip address add 10.17.3.10/24 dev enp2s0
        """
    text = files[script].replace("/etc/k8slab/keepalived.conf", str(config))
    run("unshare", "--net", "bash", "-c", interfaces + text, "script", address)
    assert "  interface enp2s0\n" in config.read_text()
