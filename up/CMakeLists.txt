k8slab_module(up USES addons caching kernels logs plan)
