k8slab_module(up USES addons plan snapshots)
