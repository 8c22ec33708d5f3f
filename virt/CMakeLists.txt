k8slab_module(virt USES cluster LIBRARIES PkgConfig::libseccomp PkgConfig::libvirt ${pugixml_library})
