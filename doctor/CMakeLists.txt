k8slab_module(doctor USES up EMBED trial.yaml)
