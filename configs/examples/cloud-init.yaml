# Your own cloud-config, for every node and for one group. Its lists are appended to k8slab's.
name: custom
ssh: {user: admin}
cloudInit:
  groups: [developers]
  users: [{name: ada, groups: developers, shell: /bin/bash}]
  packages: [git]
  runcmd:
    - echo "${node.name} is a ${node.role} at ${node.address}" > /etc/whoami
    - echo "this one is the shell's, $${HOME}" >> /etc/whoami
nodes:
  - role: control-plane
  - role: worker
    disks: [10GiB]
    files: [{source: files/motd, path: /etc/motd, mode: "0644"}]
    cloudInit:
      disk_setup: {/dev/vdb: {table_type: mbr, layout: true}}
      fs_setup: [{device: /dev/vdb, partition: auto, filesystem: ext4, label: scratch}]
      mounts: [[LABEL=scratch, /scratch]]
