#!/bin/bash
# Answers k8slab on a virtio port. It says "ready", is told the time and, in a clone, its new address, and says "done".
set -uo pipefail
port=/dev/virtio-ports/org.k8slab.agent
clone_network=/usr/local/lib/k8slab/clone-network

# Once here, and not in every clone.
if [ -e $clone_network ]; then modprobe --quiet --all sch_ingress cls_matchall act_vlan; fi
# Nothing else leads to a clone that has booted, so one failure must not be the last word.
if [ -s /etc/k8slab/clone-address ]; then $clone_network || $clone_network; fi
until [ -e $port ]; do sleep 1; done
exec 3<> $port || exit
# Writing blocks until the host listens, and reading fails once it has gone.
while echo ready >&3; do
  read -r time address <&3 || continue
  if { date --set "@$time" > /dev/null && { [ -z "$address" ] || $clone_network "$address"; }; } >&3 2>&3; then
    echo 'done' >&3
  else
    echo failed >&3
  fi
done
