# What the tests of a storage operator need: disks to find, a folder of yours, an API that is off by default, and an
# audit log, which `k8slab cp cp-0:/var/log/audit/kubernetes.log .` fetches.
name: storage
kubernetes:
  version: "1.34"
  featureGates: {MutatingAdmissionPolicy: true}
  runtimeConfig: {admissionregistration.k8s.io/v1beta1: true}
  patches:
    - kind: ClusterConfiguration
      apiServer:
        extraArgs:
          - {name: audit-policy-file, value: /etc/audit-policy/policy.yaml}
          - {name: audit-log-path, value: /var/log/audit/kubernetes.log}
        extraVolumes:
          - {name: audit-policy, hostPath: /etc/audit-policy, mountPath: /etc/audit-policy, readOnly: true}
          - {name: audit-log, hostPath: /var/log/audit, mountPath: /var/log/audit, pathType: DirectoryOrCreate}
nodes:
  - role: control-plane
    files: [{source: files/audit, path: /etc/audit-policy}]
  - role: worker
    mounts: [{source: files, path: /src, readOnly: true}]
    disks:   # `k8slab status --json` gives their paths
      - {size: 10GiB, serial: fast}
      - {size: 10GiB, serial: slow, bus: scsi}
      - {size: 1GiB, filesystem: ext3, mount: /mnt/old}
