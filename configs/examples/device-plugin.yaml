# A node with the hardware that a device plugin or a storage driver asks for. See docs/device-plugin.md.
name: devices
kubernetes:
  patches:
    - kind: KubeletConfiguration
      cpuManagerPolicy: static
      reservedSystemCPUs: "0"
      topologyManagerPolicy: single-numa-node
nodes:
  - role: control-plane
    cpus: {sockets: 2, cores: 2}
    memory: 3GiB
    hugepages: {2Mi: 64}
    vm: {numa: 2, iommu: true, tpm: true, secureBoot: true}
    disks:
      - {name: data, size: 1GiB, sectorSize: 4096}
addons:
  - manifest: files/hello.yaml
