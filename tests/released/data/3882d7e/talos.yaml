name: talos
distro: talos
talos:
  version: v1.12.6
  patches: [{machine: {sysctls: {vm.max_map_count: "262144"}}}]
nodes:
  - {role: control-plane, cpus: 1, memory: 1GiB, labels: {tier: old}, taints: ["old=yes:PreferNoSchedule"]}
