k8slab_module(operations USES up EMBED copy.sh node-logs.sh trial.yaml)
