k8slab_module(addons USES images kube EMBED addons.yaml registry.yaml)
