"""The script that stands in for cloud-init, run on copies of system folders and held against the cloud-config."""

import json
import shlex
from pathlib import Path

import yaml

from harness.lab import Lab
from harness.programs import run

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDu6dyFq1Ct0pbPH0EB8kpiHNqmPLw9GDMvk8b2O9ZaM it's $(mine) `too`"
# The network is the business of the scenarios, which have a netplan and a systemd.
IN_PRIVATE = """
    mkdir -p home run usr/local usr/libexec var/lib var/log
    cp -a /etc .
    mkdir -p etc/sudoers.d
    for folder in etc run usr/local usr/libexec var/lib var/log home; do mount --no-mtab --bind $folder /$folder; done
    netplan() { :; }
    systemctl() { :; }
    export -f netplan systemctl
    bash ./first-boot
    cat /proc/sys/kernel/hostname
    """


def user_id(root: Path, name: str) -> int:
    accounts = [line.split(":") for line in (root / "etc/passwd").read_text().splitlines()]
    return next(int(fields[2]) for fields in accounts if fields[0] == name)


def test_it_leaves_what_the_cloud_config_asks_for(lab: Lab) -> None:
    lab.write_small(f"ssh: {{user: tester, authorizedKeys: [{json.dumps(KEY)}]}}")
    lab.run("render", "--out", "out")
    root = lab.folder / "out/lab-cp-0"
    config = yaml.safe_load((root / "user-data").read_text())
    assert run("unshare", "--mount", "--uts", "bash", "-ec", IN_PRIVATE, cwd=root).strip() == config["hostname"]

    assert len(config["write_files"]) > 20
    for file in config["write_files"]:
        path = root / file["path"].lstrip("/")
        assert (path.read_text(), path.stat().st_mode & 0o777) == (file["content"], int(file["permissions"], 8))
        assert path.stat().st_uid == user_id(root, file.get("owner", "root"))
    (user,) = config["users"]
    keys = root / "home/tester/.ssh/authorized_keys"
    assert keys.read_text().splitlines() == user["ssh_authorized_keys"] and KEY in user["ssh_authorized_keys"]
    assert keys.stat().st_uid == user_id(root, "tester")
    assert (root / "etc/sudoers.d/90-cloud-init-users").read_text() == f"tester {user['sudo']}\n"
    host_key = root / "etc/ssh/ssh_host_ed25519_key"
    assert (host_key.read_text(), host_key.stat().st_mode & 0o777) == (config["ssh_keys"]["ed25519_private"], 0o600)
    assert (root / "etc/hosts").read_text().endswith(f"127.0.1.1\t{config['fqdn']} lab-cp-0\n")
    network = yaml.safe_load((root / "etc/netplan/50-cloud-init.yaml").read_text())
    assert network == {"network": yaml.safe_load((root / "network-config").read_text())}
    commands = (root / "run/k8slab-first-boot").read_text().splitlines()
    assert [shlex.split(command) for command in commands] == config["runcmd"]
