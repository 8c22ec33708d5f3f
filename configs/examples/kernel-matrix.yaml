# One node for each kernel that a node agent must work on. See docs/kernel-matrix.md.
name: kernels
vars:
  # Debian drops a package once it has a newer one, so name one that it has today.
  old: https://deb.debian.org/debian/pool/main/l/linux-signed-amd64/linux-image-6.1.0-39-cloud-amd64_6.1.148-1_amd64.deb
nodes:
  - role: control-plane
    labels: {kernel: image}
    kernel: {args: [psi=1]}
  - role: worker
    name: "old-{index}"
    cpus: 1
    labels: {kernel: old}
    kernel:
      from: ${old}
      args: [psi=1]
      modules: [nvme_tcp]
      sysctls: {vm.max_map_count: 262144}
addons:
  - manifest: files/hello.yaml
