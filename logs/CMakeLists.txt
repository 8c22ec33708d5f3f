k8slab_module(logs USES nodes)
