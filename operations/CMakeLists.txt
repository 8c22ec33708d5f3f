k8slab_module(operations USES lifecycle EMBED node-logs.sh set-clock.sh trial.yaml)
