k8slab_module(lifecycle USES addons bootstrap playbooks virt)
