#!/bin/bash
# pod-network [CNI_CONFIGURATION ROUTES]: stores the built-in pod network if given one, and applies what is stored.
# A line of ROUTES is `route SUBNET NODE_ADDRESS`, or `masquerade SUBNET` for the whole cluster's pods.
set -euo pipefail
routes=/etc/k8slab/pod-routes
configuration=/etc/cni/net.d/10-k8slab.conflist
protocol=77

if [ $# = 2 ]; then
  if [ -e $configuration ] && [ -e $routes ] && [ "$(< $configuration)" = "$1" ] && [ "$(< $routes)" = "$2" ]; then exit 0; fi
  echo "$2" > $routes.new
  for family in -4 -6; do
    for subnet in $(ip $family route show proto $protocol | cut -d ' ' -f 1); do
      grep -qF " $subnet " $routes.new || ip $family route delete "$subnet"
    done
  done
  list=$routes.new
fi

while read -r kind subnet address; do
  if [ "$kind" = route ]; then
    ip route replace "$subnet" via "$address" proto $protocol
    continue
  fi
  if [[ $subnet == *:* ]]; then tables=ip6tables; else tables=iptables; fi
  rule=(POSTROUTING --source "$subnet" ! --destination "$subnet" --jump MASQUERADE)
  $tables --wait --table nat --check "${rule[@]}" 2> /dev/null || $tables --wait --table nat --append "${rule[@]}"
done < "${list:-$routes}"

if [ $# = 2 ]; then
  systemctl --quiet --no-reload enable k8slab-pod-network
  mv $routes.new $routes
  mkdir -p "${configuration%/*}"
  echo "$1" > $configuration.new
  mv $configuration.new $configuration
  systemctl --quiet start --no-block k8slab-pod-network
fi
