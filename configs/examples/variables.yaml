# One file for many clusters:  k8slab up variables.yaml --name pr-4711 --var workers=3 --lock
name: nightly
vars:
  workers: 1
  kubernetes: "1.36"
kubernetes:
  version: ${kubernetes}
nodes:
  - role: control-plane
    name: cp-{index}
  - role: worker
    name: "{cluster}-node-{index}"
    count: ${workers}
    labels:
      example.com/run: ${cluster.name}
