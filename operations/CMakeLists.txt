k8slab_module(operations USES up EMBED node-logs.sh trial.yaml)
