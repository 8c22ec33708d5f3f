# Another CNI, add-ons from the catalogue, and a manifest of your own. The host fetches their images for the nodes.
name: full
kubernetes:
  cni: calico   # or flannel, cilium, none, or {manifest: files/cni.yaml}
  patches:
    - {kind: KubeletConfiguration, maxPods: 200}
networks: [{name: main, cidr: 10.17.6.0/24}]
nodes:
  - {role: control-plane, memory: 4GiB}
  - {role: worker, memory: 4GiB}
addons:
  - metrics-server
  - local-path
  - {name: metallb, addresses: 10.17.6.240-10.17.6.250}
  - gateway
  - manifest: files/hello.yaml
