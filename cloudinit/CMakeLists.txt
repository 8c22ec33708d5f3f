k8slab_module(cloudinit USES cluster EMBED mount-disk.sh)
