k8slab_module(virt USES cluster LIBRARIES PkgConfig::libvirt ${pugixml_library})
