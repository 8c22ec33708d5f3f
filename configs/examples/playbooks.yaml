# Ansible before and after the bootstrap. On demand:  k8slab playbook rolling-reboot
name: managed
nodes:
  - role: control-plane
  - role: worker
  - {role: machine, name: files, cpus: 1, memory: 1GiB}
playbooks:
  - {file: files/site.yml, when: before-bootstrap, vars: {note: made by k8slab}}
  - {builtin: nfs-server, vars: {export: /srv/shared}}
