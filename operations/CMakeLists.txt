k8slab_module(operations USES lifecycle EMBED node-logs.sh)
