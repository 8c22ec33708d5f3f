file(GLOB node_files CONFIGURE_DEPENDS kubeadm/node/*)
k8slab_module(bootstrap USES cloudinit guest images kube EMBED ${node_files})
