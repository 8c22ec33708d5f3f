k8slab_module(cluster USES core EMBED catalogue.yaml schema.json)
