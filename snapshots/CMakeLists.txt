k8slab_module(snapshots USES nodes)
