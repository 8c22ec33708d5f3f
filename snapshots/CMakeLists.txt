k8slab_module(snapshots USES nodes EMBED set-clock.sh set-talos-clock.sh)
