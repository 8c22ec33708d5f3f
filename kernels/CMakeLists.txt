k8slab_module(kernels USES images EMBED init.sh)
