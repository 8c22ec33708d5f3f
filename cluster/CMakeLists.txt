k8slab_module(cluster USES core EMBED catalogue.yaml kubeadm_fields.yaml schema.json)
