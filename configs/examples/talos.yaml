# Three Talos control planes behind a VIP, and three workers. This machine fetches their container images once, so the
# routed network needs no way out.
name: talos
distro: talos
autostart: true
talos:
  version: v1.13.9
  patches:
    - machine: {sysctls: {vm.max_map_count: "262144"}}
networks:
  - {name: main, mode: route, cidr: 10.17.3.0/24, domain: k8s.local}
nodes:
  - role: control-plane
    count: 3
    cpus: 2
    memory: 2048MiB
    disk: 10GiB
    disks: [{size: 10GiB}]
    interfaces: [{network: main, address: 10.17.3.200, mac: "AA:BB:CC:11:20:00"}]
    vm: &vm {machine: q35, graphics: {type: vnc, listen: none}}
  - role: worker
    count: 3
    cpus: 1
    memory: 1024MiB
    disk: 10GiB
    disks: [{size: 10GiB}]
    interfaces: [{network: main, address: 10.17.3.220, mac: "AA:BB:CC:11:20:20"}]
    vm: *vm
