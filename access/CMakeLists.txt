k8slab_module(access USES playbooks state EMBED copy.sh)
