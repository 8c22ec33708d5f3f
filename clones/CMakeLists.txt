k8slab_module(clones USES snapshots)
