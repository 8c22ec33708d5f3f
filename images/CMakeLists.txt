k8slab_module(images USES cluster)
