k8slab_module(up USES addons caching logs plan)
