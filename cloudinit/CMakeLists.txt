file(GLOB_RECURSE node_files CONFIGURE_DEPENDS *.sh *.service)
k8slab_module(cloudinit USES cluster EMBED ${node_files})
