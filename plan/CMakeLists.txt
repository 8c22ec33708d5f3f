k8slab_module(plan USES clones)
