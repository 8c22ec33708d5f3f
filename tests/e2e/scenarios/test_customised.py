"""A control plane and a UEFI workstation that use the file's keys for machines, cloud-init, add-ons and playbooks."""

import hashlib
import random
from pathlib import Path

from harness import libvirt
from harness.guests import accepts, console_shows, fetch, forwarding
from harness.lab import IMAGE, UPSTREAM, Lab
from harness.programs import EXAMPLES, KUBERNETES, wait_for

BINARY = random.Random(1).randbytes(5000)
MIRROR_APT = """{preserve_sources_list: false, sources_list: "deb [trusted=yes] http://10.17.4.1:8080/apt ./"}"""

CLUSTER = f"""
    name: shop
    vars: {{greeting: "it's: #1"}}
    image: {IMAGE}
    kubernetes:
      version: {KUBERNETES}
      cni: {{manifest: {EXAMPLES}/files/cni.yaml}}
      vip: 10.17.4.9
      vipHolder: keepalived
      patches: [{{kind: KubeletConfiguration, maxPods: 42}}]
    networks:
      - name: main
        cidr: 10.17.4.0/24
        domain: shop.test
        mtu: 1400
        dhcp: {{start: 10.17.4.100, end: 10.17.4.149}}
        allow: [{{proto: tcp, ports: 30000-32767}}]
      - {{name: storage, mode: isolated, cidr: 10.17.5.0/24}}
      - {{name: office, existing: office}}
    nodes:
      - role: control-plane
        name: cp-{{index}}
        cpus: 2
        disks: [1GiB, {{size: 1GiB, mount: /data}}]
        labels: {{tier: app}}
        cloudInit:
          disk_setup: {{/dev/vdb: {{table_type: mbr, layout: true}}}}
          fs_setup: [{{device: /dev/vdb, partition: auto, filesystem: ext4, label: mine}}]
          mounts: [[LABEL=mine, /mine]]
      - role: machine
        name: desk
        cpus: 1
        memory: 1GiB
        kubectl: true
        vm: {{firmware: uefi, graphics: {{type: vnc, listen: 127.0.0.1}}}}
        interfaces: [main]
        files: [{{source: blob.bin, path: /opt/blob.bin, mode: "0640", owner: "ada:ada"}}]
        cloudInit:
          apt: {"{}" if UPSTREAM else MIRROR_APT}
          packages: [tree]
    ssh: {{user: admin}}
    cloudInit: [common.yaml, template.yaml]
    addons:
      - manifest: {EXAMPLES}/files/hello.yaml
      - manifest: {Path(__file__).parent}/greetings.yaml
    playbooks:
      - {{file: note.yml, when: before-bootstrap, vars: {{note: before}}}}
      - {{file: note.yml, vars: {{note: after}}}}
      - {{builtin: nfs-server}}
    """

COMMON = """
    #cloud-config
    groups: [clerks]
    users: [{name: ada, groups: clerks}]
    password: example
    chpasswd: {expire: false}
    write_files: [{path: /etc/greeting, content: "${greeting}"}, {path: /etc/bytes, content: !!binary aGVsbG8=}]
    runcmd:
      - NAME=${node.name}; echo "$${NAME} ${node.role} ${node.address}" > /etc/whoami
    """

TEMPLATE = """
    ## template: jinja
    #cloud-config
    write_files: [{path: /etc/rendered, content: " {{ v1.local_hostname }}"}]
    """

NOTE = """
    - hosts: control_plane
      become: true
      gather_facts: false
      tasks:
        - ansible.builtin.raw: echo {{ note }} $(ls /etc/kubernetes/admin.conf 2> /dev/null) >> /etc/notes
    """

OFFICE = """<network><name>office</name><ip address="10.17.6.1" prefix="24">
    <dhcp><range start="10.17.6.2" end="10.17.6.254"/><host mac="52:54:00:00:00:01" ip="10.17.6.10"/></dhcp>
    </ip></network>"""


def check_machines(lab: Lab) -> None:
    assert lab.ssh("cp-0", "findmnt -no SOURCE /mine; findmnt -no SOURCE /data").split() == ["/dev/vdb1", "/dev/vdc"]
    addresses = lab.ssh("cp-0", "hostname -I").split()
    assert {"10.17.4.9", "10.17.4.10", "10.17.5.10", "10.17.6.254"} <= set(addresses)
    assert lab.ssh("cp-0", "ip -4 route show default").count("default") == 1
    assert " mtu 1400 " in lab.ssh("desk", "ip address show to 10.17.4.0/24")
    assert lab.ssh("desk", "test -d /sys/firmware/efi && echo uefi") == "uefi"
    assert lab.ssh("desk", "getent ahostsv4 cp-0.shop.test").split()[0] == "10.17.4.10"
    assert lab.ssh("desk", "kubectl get nodes -o name") == "node/cp-0"
    assert accepts("127.0.0.1", 5900), "VNC"
    assert console_shows(lab, "desk", b"\r", b"desk login:")


def check_cloud_init(lab: Lab) -> None:
    assert lab.ssh("cp-0", "cat /etc/whoami /etc/greeting") == "cp-0 control-plane 10.17.4.10\nit's: #1"
    assert lab.ssh("cp-0", "cat /etc/bytes /etc/rendered") == "hello cp-0"
    assert lab.ssh("cp-0", "sudo passwd --status admin").split()[1] == "P"
    assert lab.ssh("desk", "id -Gn ada; stat -c '%U %a' /opt/blob.bin; command -v tree").split() == [
        "ada",
        "clerks",
        "ada",
        "640",
        "/usr/bin/tree",
    ]
    assert lab.ssh("desk", "sudo sha256sum /opt/blob.bin").split()[0] == hashlib.sha256(BINARY).hexdigest()


def check_kubernetes(lab: Lab) -> None:
    node = lab.nodes()["cp-0"]
    assert node["metadata"]["labels"]["tier"] == "app"
    assert node["status"]["capacity"]["pods"] == "42"
    assert node["status"]["addresses"][0]["address"] == "10.17.4.10"
    assert (
        lab.kubectl("get", "salutations", "-n", "greetings", "first", "-o", "jsonpath={.spec}")
        == '{"text":"1.30","times":2}'
    )
    with forwarding(lab, "0:cp-0:30080") as (port,):
        wait_for("the node port", lambda: "hello from cp-0" in fetch("127.0.0.1", port))


def check_filter(lab: Lab) -> None:
    assert not accepts("10.17.4.10", 10250)
    assert lab.ssh("desk", "curl -sk -m 60 https://10.17.4.10:10250/healthz") == "Unauthorized"
    lab.edit("ports: 30000-32767", "ports: 10250")


def check_playbooks(lab: Lab) -> None:
    assert lab.ssh("cp-0", "cat /etc/notes").splitlines() == ["before", "after /etc/kubernetes/admin.conf"]
    assert lab.ssh("desk", "sudo exportfs").split() == ["/srv/nfs", "10.17.4.0/24"]
    lab.run("playbook", "etcd-backup")
    assert b"/registry/example.test/salutations/greetings/first" in (lab.folder / "shop-etcd.db").read_bytes()


def test_customised(lab: Lab) -> None:
    libvirt.virsh("net-define", "/dev/stdin", text=OFFICE)
    libvirt.virsh("net-start", "office")
    office = libvirt.virsh("net-dumpxml", "office")
    lab.write(CLUSTER)
    lab.write(COMMON, "common.yaml")
    lab.write(TEMPLATE, "template.yaml")
    lab.write(NOTE, "note.yml")
    (lab.folder / "blob.bin").write_bytes(BINARY)

    lab.up()
    lab.run("kubeconfig", "--output", "kubeconfig")
    assert lab.plan() == []
    for check in (check_machines, check_cloud_init, check_kubernetes, check_playbooks, check_filter):
        check(lab)

    lab.edit("labels: {tier: app}", "taints: ['busy=yes:PreferNoSchedule']")
    lab.edit(f"  - manifest: {Path(__file__).parent}/greetings.yaml\n", "")
    assert lab.plan() == [
        "change allow rules of main",
        "change labels of cp-0",
        "change taints of cp-0",
        "remove add-on greetings.yaml",
    ]
    assert "--yes" in lab.fails("up")
    lab.up("--yes")
    assert accepts("10.17.4.10", 10250)
    node = lab.nodes()["cp-0"]
    assert "tier" not in node["metadata"]["labels"]
    assert node["spec"]["taints"] == [{"key": "busy", "value": "yes", "effect": "PreferNoSchedule"}]
    wait_for("the add-on to go", lambda: "salutations" not in lab.kubectl("get", "crd"))

    lab.run("down")
    assert libvirt.everything() == {"network office"}
    assert libvirt.virsh("net-dumpxml", "office") == office
