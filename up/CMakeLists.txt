k8slab_module(up USES addons logs plan removal)
