# Together with those of the earlier release, these cluster files use every key, and every value that the schema lists.
name: keys
tuning: auto
registry: {port: 5002}
ports: [api, "8080:30080", {port: 30080, node: worker-0, local: 0, address: 127.0.0.1}]
logins: [ghcr.io, {registry: "registry.example.test:5000", username: ci, password: throwaway}]
caCertificates: [ca.pem]
proxy: {url: "http://proxy.example.test:3128", except: [.example.test]}
kubernetes:
  featureGates: {MutatingAdmissionPolicy: true}
  runtimeConfig: {api/alpha: true}
  cni:
    chart: shop
    repository: https://example.test/charts
    version: 1.2.3
    namespace: shop
    values: [{replicas: 2}]
    apiVersions: [monitoring.coreos.com/v1]
    images: [busybox:1.37]
nodes:
  - role: control-plane
  - role: worker
    disks:
      - {size: 1GiB, name: logs, bus: virtio, serial: slow, filesystem: ext2}
      - {size: 1GiB, bus: scsi, filesystem: ext3}
      - {size: 1GiB, bus: nvme, filesystem: ext4}
      - {size: 1GiB, filesystem: xfs}
      - {size: 1GiB, filesystem: btrfs}
    mounts: [{source: ., path: /src, readOnly: true}]
---
name: a
tuning: standard
registry: true
kubernetes: {cni: {kustomization: overlay}}
addons:
  - chart: shop
    repository: https://example.test/charts
    version: 1.2.3
    namespace: shop
    values: [{replicas: 2}]
    apiVersions: [monitoring.coreos.com/v1]
    images: [busybox:1.37]
---
{name: b, tuning: light, proxy: "http://proxy.example.test:3128", addons: [{kustomization: overlay}]}
---
{name: talos, distro: talos, talos: {extensions: [siderolabs/iscsi-tools], kernelArgs: [mitigations=off]}}
