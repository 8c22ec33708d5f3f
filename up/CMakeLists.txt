k8slab_module(up USES addons clones plan)
