# `k8slab up` makes this cluster, and after an edit makes the difference. Only `name` is required.
# For completion in your editor, run `k8slab schema > k8slab.schema.json`.
# yaml-language-server: $schema=k8slab.schema.json
apiVersion: k8slab/v1
name: @NAME@
cache: true                    # after `k8slab down`, the next `up` takes seconds

# distro: talos                # kubeadm by default
# image: debian-13             # ubuntu-24.04 by default; or {url: ..., sha256: ...}, or a path

# kubernetes:
#   version: "1.36"            # a minor, or an exact release
#   cni: bridge                # built in; or flannel, calico, cilium, none

# networks:
#   - name: main
#     mode: route              # nat by default
#     cidr: 10.17.3.0/24       # a free subnet by default

nodes:
  - role: control-plane
    cpus: 2
    memory: 2GiB
  - role: worker
    count: 1
    cpus: 2
    memory: 2GiB
    disk: 20GiB
#     disks: [10GiB, {size: 5GiB, mount: /data}]   # one left blank, and one formatted and mounted
#     labels: {tier: app}

addons:
  - local-path                 # binds PersistentVolumeClaims
  - kube-network-policies      # enforces NetworkPolicies; calico and cilium do that themselves
#   - metrics-server           # also your own: {manifest: ...}, {kustomization: ...} or {chart: ...}

# ports: ["8080:30080"]        # keeps a NodePort open at localhost:8080

# ssh:
#   authorizedKeys: [~/.ssh/id_ed25519.pub]
