name: talos
distro: talos
kubernetes: {version: 1.34.3}
talos:
  version: v1.13.9
  patches: [{machine: {sysctls: {vm.max_map_count: "262144"}}}]
nodes:
  - {role: control-plane, cpus: 1, memory: 1GiB, labels: {tier: old}, taints: ["old=yes:PreferNoSchedule"]}
