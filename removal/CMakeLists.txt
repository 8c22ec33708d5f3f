k8slab_module(removal USES clones)
