k8slab_module(playbooks USES cluster EMBED rolling-reboot.yml etcd-backup.yml nfs-server.yml)
