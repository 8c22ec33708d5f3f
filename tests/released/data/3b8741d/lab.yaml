name: lab
ttl: 36500d
tuning: light
kubernetes:
  version: 1.34.3
  vip: 10.17.3.2
  featureGates: {MutatingAdmissionPolicy: true}
  runtimeConfig: {admissionregistration.k8s.io/v1beta1: true}
  patches: [{kind: KubeletConfiguration, maxPods: 200}]
ssh:
  user: root
  authorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA nobody]
cloudInit: {packages: [git]}
networks:
  - name: main
    cidr: 10.17.3.0/24
    mode: route
    domain: lab.test
    mtu: 1450
    allow: [{proto: tcp, ports: 30000-32767, from: 10.0.0.0/8}]
nodes:
  - {role: control-plane, cpus: 1, memory: 1GiB}
  - role: worker
    cpus: 1
    memory: 512
    disks: [{name: logs, size: 1GiB, serial: slow, filesystem: ext3}, {size: 2GiB, mount: /data}]
    files: [{source: mirrors.yaml, path: /etc/mirrors.yaml, mode: "0600"}]
