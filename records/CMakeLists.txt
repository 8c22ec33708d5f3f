k8slab_module(records USES bootstrap virt)
