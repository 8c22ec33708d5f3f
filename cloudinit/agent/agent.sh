#!/bin/bash
# Answers k8slab on a virtio port. It says "ready", is told the time and, in a clone, its new address, and says "done".
# It may be told "sync" instead, or "run" and a script with its line breaks escaped.
set -uo pipefail
port=/dev/virtio-ports/org.k8slab.agent
clone_network=/usr/local/lib/k8slab/clone-network

# Once here, and not in every clone.
if [ -e $clone_network ]; then modprobe --quiet --all sch_ingress cls_matchall act_vlan; fi
# Nothing else leads to a clone that has booted, so one failure must not be the last word.
if [ -s /etc/k8slab/clone-address ]; then $clone_network || $clone_network; fi
until [ -e $port ]; do sleep 1; done
exec 3<> $port || exit

obey() { # sync | run SCRIPT | TIME [ADDRESS]
  if [ "$1" = sync ]; then
    sync
  elif [ "$1" = run ]; then
    printf -v script %b "$2"
    (eval "$script") < /dev/null
  else
    date --set "@$1" > /dev/null && { [ -z "$2" ] || $clone_network "$2"; }
  fi
}

# Writing blocks until the host listens, and reading fails once it has gone. A node that was saved just as the host
# went may never see it go, so it says "ready" again.
while echo ready >&3; do
  # The time can run out after a byte has been read, so only the first has a limit, and it is kept in any case.
  read -r -t 0.5 -N 1 first <&3
  [ -n "$first" ] || continue
  read -r rest argument <&3 || continue
  if obey "$first$rest" "$argument" >&3 2>&3; then echo 'done' >&3; else echo failed >&3; fi
done
