# The CNIs and add-ons that k8slab knows. A release asset has no digest that can be known from its tag, and is pinned on
# first use. `images` lists what a scan of the manifest's pods does not find. `values` go to the `container`, and to the
# `config`, which is a ConfigMap and its key.

flannel:
  container: kube-flannel
  config: [kube-flannel-cfg, net-conf.json]
  url: https://raw.githubusercontent.com/flannel-io/flannel/v0.28.9/Documentation/kube-flannel.yml
  sha256: e875824be2f552b45711dbda91af81b17eb961d00025d914d9fef18fad8f09c0
calico:
  container: calico-node
  url: https://raw.githubusercontent.com/projectcalico/calico/v3.32.1/manifests/calico-vxlan.yaml
  sha256: c2ab4f9a4ecde01d66e6f040d6745cd7f174d5ded573164c809ffb9f40a9d566
cilium:
  url: https://helm.cilium.io/cilium-1.20.0.tgz
  sha256: c5f013912360d1a334f44ef25f36da59ba3414cdb48f466ee12d0c4fdff27883

metrics-server:
  container: metrics-server
  url: https://github.com/kubernetes-sigs/metrics-server/releases/download/v{version}/components.yaml
  # By the oldest Kubernetes that each runs on.
  versions: {1.25.0: 0.7.2, 1.31.0: 0.8.1, 1.34.0: 0.9.0}
local-path:
  container: local-path-provisioner
  config: [local-path-config, config.json]
  url: https://raw.githubusercontent.com/rancher/local-path-provisioner/v0.0.37/deploy/local-path-storage.yaml
  sha256: 9781b39c24f3f651bd6d6e41b561e04e4904bbdb6d4f8c7a6009df3a702dcd65
  images: [docker.io/library/busybox:latest]
kube-network-policies:
  container: kube-network-policies
  url: https://raw.githubusercontent.com/kubernetes-sigs/kube-network-policies/v1.1.1/install.yaml
  sha256: 5491e0364d32e74807bc80abcf4264a2e9b9a98c6d4a96cf55dc7770fae1aa19
metallb:
  container: speaker
  url: https://raw.githubusercontent.com/metallb/metallb/v0.16.1/config/manifests/metallb-native.yaml
  sha256: bf25feebb7582ca7df845efd52ffbc2960d6cbf4cfc972f47fded9f788b67f0b
gateway:
  container: envoy-gateway
  config: [envoy-gateway-config, envoy-gateway.yaml]
  url: https://github.com/envoyproxy/gateway/releases/download/v1.9.0/install.yaml
  images: [docker.io/envoyproxy/envoy:distroless-v1.39.0]
