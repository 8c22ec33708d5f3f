k8slab_module(exports USES clones)
