# Disks, networks, firmware, and machines outside Kubernetes.
name: rack
kubernetes:
  podSubnet: [10.244.0.0/16, "fd00:10:244::/56"]   # dual stack
networks:
  - name: main
    mode: route
    cidr: [10.17.5.0/24, "fd00:17:5::/64"]
    domain: rack.test
    dns: [9.9.9.9]
    mtu: 1450
    dhcp: {start: 10.17.5.200, end: 10.17.5.249}
    allow: [{proto: tcp, ports: 22}, {proto: tcp, ports: 30000-32767, from: 10.0.0.0/8}, {proto: icmp}]
  - {name: storage, mode: isolated}
  - {name: office, existing: default}
nodes:
  - role: control-plane
    interfaces: [main]
  - role: worker
    count: 2
    disks: [50GiB, {size: 10GiB, mount: /data}]   # /dev/vdb stays blank
    interfaces: [main, storage]
    taints: ["storage=only:PreferNoSchedule"]
    vm: {firmware: uefi, cpuMode: host-model}
  - role: machine
    name: desk
    kubectl: true
    interfaces: [main, office]
    vm: {graphics: {type: spice, listen: 127.0.0.1}}
  - role: machine
    name: bare
    image: none
    interfaces: [main]
    vm: {machine: pc, boot: [network, hd], graphics: vnc}
