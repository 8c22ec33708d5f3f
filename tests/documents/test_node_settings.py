"""The scripts for a family of distributions, run on a folder that is laid out as that family's /etc."""

from pathlib import Path

import yaml

from harness.lab import Lab
from harness.programs import PROJECT, run

PROXY = "http://me:a%26b@proxy.test:3128"
DNF = "[main]\ngpgcheck=1\n"
SCRIPTS = ("cloudinit/system/any-family", "cloudinit/system/debian", "cloudinit/system/red-hat")
SCRIPTS += ("bootstrap/runtimes/containerd", "bootstrap/kubeadm/node/configure-node")


def on_a_node(root: Path, script: str) -> str:
    stand_ins = 'systemctl() { echo inactive; }; update-ca-trust() { echo "$@"; }; export -f systemctl\n'
    (root / "script").write_text(stand_ins + script)
    binds = "mkdir -p var/lib; mount --bind var/lib /var/lib; mount --bind etc /etc"
    return run("unshare", "--mount", "bash", "-ec", f"{binds}; bash script", cwd=root)


def early_commands(lab: Lab, keys: str) -> str:
    lab.write_small(keys)
    lab.run("render", "--out", "out")
    return "\n".join(yaml.safe_load((lab.folder / "out/lab-cp-0/user-data").read_text())["bootcmd"])


def red_hat(lab: Lab) -> Path:
    root = lab.folder / "node"
    for folder in ("dnf", "pki/ca-trust/source/anchors", "sudoers.d"):
        (root / "etc" / folder).mkdir(parents=True)
    (root / "etc/dnf/dnf.conf").write_text(DNF)
    (root / "etc/sudoers").write_text("Defaults    secure_path = /sbin:/bin:/usr/sbin:/usr/bin\n")
    return root


def test_dnf_has_the_proxy_before_the_first_package_and_loses_it_again(lab: Lab) -> None:
    root = red_hat(lab)
    early = early_commands(lab, f"image: rocky-9\nproxy: '{PROXY}'")
    on_a_node(root, early)
    settings = root / "etc/dnf/dnf.conf"
    assert settings.read_text() == f"[main]\nproxy={PROXY}\ngpgcheck=1\n" and settings.stat().st_mode & 0o77 == 0
    assert "/usr/local/bin" in (root / "etc/sudoers.d/k8slab").read_text() and not (root / "etc/apt").exists()

    functions = "".join((PROJECT / f"{name}.sh").read_text() for name in SCRIPTS)
    assert on_a_node(root, functions + "trust 0 pem; finish") == "extract\n"
    assert (root / "etc/pki/ca-trust/source/anchors/k8slab-0.crt").read_text() == "pem"
    assert settings.read_text() == DNF and settings.stat().st_mode & 0o77 == 0o44
    on_a_node(root, early)
    assert settings.read_text() == DNF, "a later boot does not bring it back"


def test_apt_waits_for_its_lock_and_has_the_proxy_with_its_exceptions(lab: Lab) -> None:
    (folder := lab.folder / "node/etc/apt/apt.conf.d").mkdir(parents=True)
    keys = "proxy: {url: 'http://proxy.test', except: [near.test, .corp.test]}"
    on_a_node(lab.folder / "node", early_commands(lab, keys))
    said = run("apt-config", "--config-file", folder / "91k8slab-proxy", "dump", "Acquire::https")
    assert 'Proxy "http://proxy.test"' in said and 'Proxy::near.test "DIRECT"' in said and "corp" not in said
    said = run("apt-config", "--config-file", folder / "90k8slab", "dump")
    assert {'DPkg::Lock::Timeout "300";', 'Acquire::Retries "3";'} <= set(said.splitlines())
