# Your own Kubernetes, and a second runtime class. After each build, `k8slab up` replaces what has changed.
name: dev
vars:
  # Give your checkout, as with --var build=~/src/kubernetes.
  build: https://dl.k8s.io/release/v1.34.3/kubernetes-server-linux-{arch}.tar.gz
kubernetes:
  version: 1.34.3
  from: ${build}
runtime:
  from: https://github.com/containers/crun/releases/download/1.21/crun-1.21-linux-{arch}
  patches:
    - |
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.crun]
      runtime_type = "io.containerd.runc.v2"
      options = {BinaryName = "/usr/local/bin/crun", SystemdCgroup = true}
addons:
  - manifest: files/crun.yaml
