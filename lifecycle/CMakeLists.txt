k8slab_module(lifecycle USES bootstrap virt)
