k8slab_module(caching USES exports removal)
