k8slab_module(guest USES core LIBRARIES PkgConfig::libssh Boost::boost)
