k8slab_module(cluster USES core LIBRARIES ${pugixml_library} EMBED catalogue.yaml kubeadm_fields.yaml schema.json)
