k8slab_module(plan USES bootstrap virt)
