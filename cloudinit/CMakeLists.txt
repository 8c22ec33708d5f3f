k8slab_module(cloudinit USES cluster
  EMBED kernel-settings.sh mount-disk.sh take-devices.sh agent/agent.sh agent/clone-network.sh agent/k8slab-agent.service
    first_boot/launch.sh first_boot/steps.sh first_boot/k8slab-first-boot.service)
