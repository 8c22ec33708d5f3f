k8slab_module(cloudinit USES cluster
  EMBED mount-disk.sh agent/agent.sh agent/clone-network.sh agent/k8slab-agent.service)
