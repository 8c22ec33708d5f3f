# Together these cluster files use every key of the release, and every value that its schema lists.
apiVersion: k8slab/v1
name: keys
vars: {workers: 2}
distro: kubeadm
image: {url: "https://example.test/disk.img", sha256: &digest aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
autostart: true
disposable: true
ttl: 6h
libvirt: {uri: "qemu:///system", pool: fast, accel: auto}
mirrors: {registry.k8s.io: "http://example.test:5000"}
kubernetes:
  version: "1.34"
  podSubnet: [10.244.0.0/16, "fd00:10:244::/56"]
  serviceSubnet: [10.96.0.0/12, "fd00:10:96::/112"]
  cni: {manifest: "https://example.test/cni.yaml", sha256: *digest, name: mine}
  vip: 10.17.5.2
  vipHolder: keepalived
  patches: [{kind: KubeletConfiguration, maxPods: 200}]
networks:
  - name: main
    mode: route
    bridge: keys0
    cidr: [10.17.5.0/24, "fd00:17:5::/64"]
    domain: keys.test
    dns: [192.0.2.53]
    mtu: 1450
    dhcp: {start: 10.17.5.200, end: 10.17.5.220}
    allow:
      - {proto: tcp, ports: 22}
      - {proto: udp, ports: 30000-32767, from: 10.0.0.0/8}
      - {proto: sctp, ports: 9}
      - {proto: icmp}
      - {proto: all, from: 192.0.2.0/24}
  - {name: out, mode: nat}
  - {name: storage, mode: isolated}
  - {name: office, existing: default}
nodes:
  - role: control-plane
    name: "{cluster}-{role}-{index}"
    cpus: 4
    memory: 4GiB
    disk: 30GiB
    interfaces: [{network: main, address: 10.17.5.100, mac: "52:54:00:12:34:56"}]
    vm: {machine: q35, cpuMode: host-model, firmware: bios, graphics: {type: vnc, listen: 127.0.0.1}}
  - role: worker
    count: "${workers}"
    disks: [50GiB, {size: 10GiB, mount: /data}]
    interfaces: [main, storage]
    labels: {example.test/run: "${cluster.name}"}
    taints: ["a=b:NoSchedule", {key: c, value: d, effect: NoSchedule}, {key: e, effect: PreferNoSchedule}, {key: f, effect: NoExecute}]
    vm: {firmware: uefi, graphics: {type: spice, listen: none}}
    cloudInit: {runcmd: ["echo ${node.name} ${node.role} ${node.address} ${node.index}"]}
    files: [{source: local.yaml, path: /etc/local.yaml, mode: "0600", owner: "root:root"}]
  - {role: machine, name: desk, kubectl: true, vm: {firmware: efi, graphics: {type: none}}}
  - {role: machine, name: bare, image: none, vm: {boot: [network, hd], graphics: vnc}}
ssh:
  user: admin
  authorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA nobody]
cloudInit: {packages: [git]}
addons:
  - metrics-server
  - local-path
  - gateway
  - {name: metallb, addresses: 10.17.5.240-10.17.5.250}
  - {manifest: "https://example.test/app.yaml", sha256: *digest}
playbooks:
  - local.yaml
  - {file: local.yaml, when: before-bootstrap, vars: {note: early}}
  - {builtin: nfs-server, when: after-bootstrap}
  - {builtin: etcd-backup}
  - {builtin: rolling-reboot}
---
name: wide
image: {path: local.yaml}
hosts:
  - {name: a, uri: "qemu+ssh://a.example.test/system", pool: fast, accel: auto}
  - {name: b, uri: "qemu+ssh://b.example.test/system", accel: kvm}
  - {name: c, uri: "qemu+ssh://c.example.test/system", accel: tcg}
kubernetes: {vip: 192.0.2.199, vipHolder: kube-vip, cni: bridge}
networks: [{name: lan, mode: bridge, bridge: br0, cidr: 192.0.2.0/24, gateway: 192.0.2.1}]
nodes: [{role: control-plane, host: a, interfaces: [{address: 192.0.2.200}]}]
---
name: talos
distro: talos
libvirt: {accel: kvm}
talos:
  version: "1.12"
  schematic: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
  patches: [{machine: {sysctls: {vm.max_map_count: "262144"}}}]
  timeServers: [ntp.example.test]
nodes: [{role: control-plane, talos: {patches: [{machine: {env: {A: b}}}]}}]
---
{name: a, image: ubuntu-22.04, kubernetes: {cni: flannel}, libvirt: {accel: tcg}}
---
{name: b, image: ubuntu-24.04, kubernetes: {cni: calico}}
---
{name: c, image: ubuntu-26.04, kubernetes: {cni: cilium}}
---
{name: d, image: debian-12, kubernetes: {cni: none}}
---
{name: e, image: debian-13}
