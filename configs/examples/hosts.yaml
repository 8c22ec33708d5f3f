# One cluster on three hypervisors, whose bridges br0 are on one LAN. For one remote hypervisor, any file will do:
#   k8slab up --connect qemu+ssh://me@server/system
name: wide
hosts:
  - {name: a, uri: "qemu+ssh://root@a.example/system"}
  - {name: b, uri: "qemu+ssh://root@b.example/system"}
  - {name: c, uri: "qemu+ssh://root@c.example/system", pool: fast}
kubernetes: {vip: 192.168.1.199}
networks:
  - {name: lan, mode: bridge, bridge: br0, cidr: 192.168.1.0/24, gateway: 192.168.1.1}
nodes:
  - {role: control-plane, count: 3, interfaces: [{address: 192.168.1.200}]}   # one on each host
  - {role: worker, count: 4, interfaces: [{address: 192.168.1.210}]}          # spread by free memory
  - {role: worker, name: "big-{index}", host: c, memory: 16GiB, interfaces: [{address: 192.168.1.220}]}
