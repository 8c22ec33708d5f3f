k8slab_module(nodes USES playbooks state)
