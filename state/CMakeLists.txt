k8slab_module(state USES records)
