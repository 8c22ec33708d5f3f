name: lab
kubernetes: {version: 1.34.3}
mirrors: {docker.io: "http://10.17.3.1:5000"}
networks: [{name: main, mode: route, cidr: 10.17.3.0/24, domain: k8s.test, allow: [{proto: tcp, ports: 80}]}]
nodes:
  - {role: control-plane, interfaces: [{mac: "52:54:00:12:34:56"}]}
  - {role: worker, disks: [{size: 1GiB, mount: /data}], cloudInit: {runcmd: ["echo ${node.name}"]}}
