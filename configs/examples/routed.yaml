# Nodes at fixed addresses that the rest of the LAN can reach, once its router sends 10.17.3.0/24 to the hypervisor.
name: routed
image: debian-13
kubernetes: {version: "1.34"}
networks:
  - {name: main, mode: route, cidr: 10.17.3.0/24, domain: k8s.test}
nodes:
  - role: control-plane
    interfaces: [{network: main, address: 10.17.3.200}]
  - role: worker
    count: 2
    memory: 4GiB
    interfaces: [{network: main, address: 10.17.3.220}]
