# What `make demo` brings up: a control plane, a worker, and a web server on each.
name: demo
vars: {image: ubuntu-24.04}
image: ${image}
kubernetes: {version: 1.34.3}
nodes:
  - {role: control-plane, cpus: 2}
  - {role: worker, cpus: 1}
addons:
  - manifest: files/hello.yaml
