k8slab_module(nodes USES access
              EMBED link/boot-id.sh link/node-logs.sh link/reseed.sh link/set-clock.sh link/set-talos-clock.sh)
