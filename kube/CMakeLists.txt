k8slab_module(kube USES core LIBRARIES OpenSSL::Crypto)
