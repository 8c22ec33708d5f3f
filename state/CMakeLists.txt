k8slab_module(state USES bootstrap virt)
