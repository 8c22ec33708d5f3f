# What k8slab downloads. {arch} is amd64 or arm64, and {machine} x86_64 or aarch64; {version} has no leading v.

# An image's `url` leads to its newest build. Where there is a `buildInfo` beside it, that names that build, which stays at `dated`.
defaultImage: ubuntu-24.04
images:
  ubuntu-22.04:
    url: https://cloud-images.ubuntu.com/releases/jammy/release/ubuntu-22.04-server-cloudimg-{arch}.img
    checksums: SHA256SUMS
    buildInfo: unpacked/build-info.txt
    dated: https://cloud-images.ubuntu.com/releases/jammy/release-{build}/ubuntu-22.04-server-cloudimg-{arch}.img
  ubuntu-24.04:
    url: https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-{arch}.img
    checksums: SHA256SUMS
    buildInfo: unpacked/build-info.txt
    dated: https://cloud-images.ubuntu.com/releases/noble/release-{build}/ubuntu-24.04-server-cloudimg-{arch}.img
  ubuntu-26.04:
    url: https://cloud-images.ubuntu.com/releases/resolute/release/ubuntu-26.04-server-cloudimg-{arch}.img
    checksums: SHA256SUMS
    buildInfo: unpacked/build-info.txt
    dated: https://cloud-images.ubuntu.com/releases/resolute/release-{build}/ubuntu-26.04-server-cloudimg-{arch}.img
  debian-12:
    url: https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-genericcloud-{arch}.qcow2
    checksums: SHA512SUMS
    buildInfo: debian-12-genericcloud-{arch}.json
    dated: https://cloud.debian.org/images/cloud/bookworm/{build}/debian-12-genericcloud-{arch}-{build}.qcow2
  debian-13:
    url: https://cloud.debian.org/images/cloud/trixie/latest/debian-13-genericcloud-{arch}.qcow2
    checksums: SHA512SUMS
    buildInfo: debian-13-genericcloud-{arch}.json
    dated: https://cloud.debian.org/images/cloud/trixie/{build}/debian-13-genericcloud-{arch}-{build}.qcow2
  # Release 10 of these keeps br_netfilter in a package that its images lack.
  almalinux-9:
    url: https://repo.almalinux.org/almalinux/9/cloud/{machine}/images/AlmaLinux-9-GenericCloud-latest.{machine}.qcow2
    checksums: CHECKSUM
  centos-stream-9:
    url: https://cloud.centos.org/centos/9-stream/{machine}/images/CentOS-Stream-GenericCloud-9-latest.{machine}.qcow2
    checksums: "{file}.SHA256SUM"
  rocky-9:
    url: https://dl.rockylinux.org/pub/rocky/9/images/{machine}/Rocky-9-GenericCloud.latest.{machine}.qcow2
    checksums: CHECKSUM
  fedora-44:
    url: https://download.fedoraproject.org/pub/fedora/linux/releases/44/Cloud/{machine}/images/Fedora-Cloud-Base-Generic-44-1.7.{machine}.qcow2
    checksums: Fedora-Cloud-44-1.7-{machine}-CHECKSUM

# A minor in the cluster file means the patch named here, so a file gives the same cluster on every day.
# The tags are written into kubeadm's configuration, so the images that the host fetches are the ones it asks for.
# etcd is newer than kubeadm's own, since 3.6 asks for 3.5.26 before an upgrade, and 3.7 for 3.6.11. `formerEtcd` is what a
# cluster runs whose marks name no etcd.
defaultKubernetes: "1.36"
kubernetes:
  "1.30": {patch: 14, etcd: 3.5.26-0, coredns: v1.11.3, pause: "3.9", formerEtcd: 3.5.15-0, cri-o: 1.30.14}
  "1.31": {patch: 14, etcd: 3.5.26-0, coredns: v1.11.3, pause: "3.10", formerEtcd: 3.5.24-0, cri-o: 1.31.13}
  "1.32": {patch: 13, etcd: 3.5.26-0, coredns: v1.11.3, pause: "3.10", formerEtcd: 3.5.24-0, cri-o: 1.32.13}
  "1.33": {patch: 13, etcd: 3.5.26-0, coredns: v1.12.0, pause: "3.10", formerEtcd: 3.5.24-0, cri-o: 1.33.13}
  "1.34": {patch: 11, etcd: 3.6.11-0, coredns: v1.12.1, pause: 3.10.1, formerEtcd: 3.6.5-0, cri-o: 1.34.11}
  "1.35": {patch: 10, etcd: 3.6.11-0, coredns: v1.13.1, pause: 3.10.1, formerEtcd: 3.6.6-0, cri-o: 1.35.6}
  "1.36": {patch: 6, etcd: 3.6.11-0, coredns: v1.14.2, pause: 3.10.2, formerEtcd: 3.6.8-0, cri-o: 1.36.3}
  "1.37": {patch: 2, etcd: 3.7.0-0, coredns: v1.14.6, pause: 3.10.2, formerEtcd: 3.7.0-0, cri-o: 1.36.3}

# `checksums` is a file beside the download; {file} is the download's own name.
programs:
  kubeadm:
    url: https://dl.k8s.io/release/v{version}/bin/linux/{arch}/kubeadm
    checksums: "{file}.sha256"
  kubelet:
    url: https://dl.k8s.io/release/v{version}/bin/linux/{arch}/kubelet
    checksums: "{file}.sha256"
  kubectl:
    url: https://dl.k8s.io/release/v{version}/bin/linux/{arch}/kubectl
    checksums: "{file}.sha256"
  containerd:
    version: 2.3.6
    url: https://github.com/containerd/containerd/releases/download/v{version}/containerd-{version}-linux-{arch}.tar.gz
    checksums: "{file}.sha256sum"
  runc:
    version: 1.4.3
    url: https://github.com/opencontainers/runc/releases/download/v{version}/runc.{arch}
    checksums: runc.sha256sum
  cni-plugins:
    version: 1.9.1
    url: https://github.com/containernetworking/plugins/releases/download/v{version}/cni-plugins-linux-{arch}-v{version}.tgz
    checksums: "{file}.sha256"
  crictl:
    version: 1.34.0
    url: https://github.com/kubernetes-sigs/cri-tools/releases/download/v{version}/crictl-v{version}-linux-{arch}.tar.gz
    checksums: "{file}.sha256"
  cri-o:
    url: https://storage.googleapis.com/cri-o/artifacts/cri-o.{arch}.v{version}.tar.gz
    checksums: "{file}.sha256sum"

# A patch may not set the `fixedSettings`, by which k8slab finds the runtime and its images.
runtimes:
  containerd:
    programs: [runc, containerd, crictl]
    socket: unix:///run/containerd/containerd.sock
    fixedSettings: [version, root, grpc.address]
  cri-o:
    programs: [cri-o]
    socket: unix:///var/run/crio/crio.sock
    fixedSettings: [crio.root, crio.runroot, crio.storage_driver, crio.api.listen]
    mirrorsNeedPlainPaths: true

# These run on the machine that k8slab runs on, and only for the add-ons that need them.
hostPrograms:
  helm:
    version: 4.2.4
    url: https://get.helm.sh/helm-v{version}-linux-{arch}.tar.gz
    checksums: "{file}.sha256"
  kustomize:
    version: 5.8.1
    url: https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/v{version}/kustomize_v{version}_linux_{arch}.tar.gz
    checksums: checksums.txt

containerImages:
  # Its one static program is all that the initramfs of a group's own kernel runs.
  busybox: docker.io/library/busybox:1.37.0-musl
  keepalived: docker.io/osixia/keepalived:2.0.20
  kube-vip: ghcr.io/kube-vip/kube-vip:v1.2.3

talos:
  url: https://factory.talos.dev/image/{schematic}/v{version}/nocloud-{arch}.raw.xz
  installer: factory.talos.dev/nocloud-installer/{schematic}:v{version}
  schematics: https://factory.talos.dev/schematics
  schematic: 376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba
  default: "1.13"
  # An image of the user's may be of any release, and a newer Talos takes an older one's configuration.
  defaultForOwnImage: "1.12"
  releases:
    "1.7": {patch: 7, oldestKubernetes: "1.25", newestKubernetes: "1.30", kubernetes: 1.30.5}
    "1.8": {patch: 4, oldestKubernetes: "1.26", newestKubernetes: "1.31", kubernetes: 1.31.4}
    "1.9": {patch: 6, oldestKubernetes: "1.27", newestKubernetes: "1.32", kubernetes: 1.32.4}
    "1.10": {patch: 9, oldestKubernetes: "1.28", newestKubernetes: "1.33", kubernetes: 1.33.6}
    "1.11": {patch: 6, oldestKubernetes: "1.29", newestKubernetes: "1.34", kubernetes: 1.34.1}
    "1.12": {patch: 11, oldestKubernetes: "1.30", newestKubernetes: "1.35", kubernetes: 1.35.4}
    "1.13": {patch: 9, oldestKubernetes: "1.31", newestKubernetes: "1.36", kubernetes: 1.36.3}
    "1.14": {patch: 0, oldestKubernetes: "1.32", newestKubernetes: "1.37", kubernetes: 1.37.0}
  # The tags that Talos asks for, each line from the release that first has them.
  images:
    1.13.0: {etcd: v3.6.9, coredns: v1.14.2, flannel: v0.28.4, pause: 3.10.1}
    1.13.1: {etcd: v3.6.11, coredns: v1.14.2, flannel: v0.28.4, pause: 3.10.1}
    1.13.4: {etcd: v3.6.12, coredns: v1.14.2, flannel: v0.28.5, pause: 3.10.1}
    1.13.7: {etcd: v3.6.12, coredns: v1.14.4, flannel: 0.28.7, pause: 3.10.1}
    1.13.8: {etcd: v3.6.12, coredns: v1.14.6, flannel: 0.28.8, pause: 3.10.1}
    1.14.0: {etcd: 3.7.1, coredns: v1.14.6, flannel: 0.28.9, pause: 3.10.2}
