k8slab_module(cloudinit USES cluster
  EMBED mount-disk.sh clone/access.network clone/clone-network.sh clone/k8slab-clone.service)
