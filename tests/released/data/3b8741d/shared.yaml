name: shared
kubernetes: {version: 1.34.3}
nodes:
  - role: control-plane
    cpus: 1
    memory: 1GiB
    mounts: [{source: ., path: /src, readOnly: true}, {source: ., path: /results}]
