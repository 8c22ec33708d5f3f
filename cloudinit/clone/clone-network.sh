#!/bin/bash
# Fits a clone's node to its surroundings: its old networks have no gateway and no DHCP, and the access interface leads
# to the hypervisor. It runs when that interface appears, and k8slab calls it too.
set -euo pipefail
declare access_mac old_vip
declare -a addresses old_gateways
# shellcheck source=/dev/null
source /etc/k8slab/clone.env
state=/run/k8slab-clone
# While the original runs, the hypervisor would answer for an old gateway on any bridge, and reply to the original.
nobody=02:00:00:00:00:00
exec 9> $state.lock
flock 9

interface_with() { # ADDRESS
  local name
  read -r _ name _ < <(ip -oneline -4 address show to "${1%/*}") && echo "$name"
}

# Running, a node keeps what it has leased. Returns whether anything had to be written.
keep_addresses_through_a_boot() {
  local index file text status=1
  for index in "${!addresses[@]}"; do
    file=/etc/systemd/network/10-netplan-net$index.network.d/k8slab-clone.conf
    text=$'[Network]\nDHCP=no\nAddress='${addresses[index]}
    if [ "$index" = 0 ]; then text+=$'\nGateway='${old_gateways[0]}; fi
    text+=$'\n[Neighbor]\nAddress='${old_gateways[index]}$'\nLinkLayerAddress='$nobody
    if [ -e "$file" ] && [ "$(< "$file")" = "$text" ]; then continue; fi
    mkdir -p "${file%/*}"
    echo "$text" > "$file"
    status=0
  done
  return $status
}

forget_old_gateways() {
  local index name
  for index in "${!addresses[@]}"; do
    name=$(interface_with "${addresses[index]}") || continue
    ip neighbour replace "${old_gateways[index]}" lladdr $nobody nud permanent dev "$name"
  done
}

await_lease() {
  local file mac
  while true; do
    for file in /sys/class/net/*/address; do
      if ! read -r mac < "$file" || [ "$mac" != "$access_mac" ]; then continue; fi
      file=${file%/*}
      read -r _ access _ lease _ < <(ip -oneline -4 address show dev "${file##*/}") && return
    done 2> /dev/null
    sleep 0.2
  done
}

translations() {
  local gateway chain
  echo '*nat'
  # Pods remember the name servers of each clone that this one descends from.
  for gateway in "${gateways[@]}"; do
    for chain in PREROUTING OUTPUT; do echo "-I $chain -d $gateway -j DNAT --to-destination $subnet.1"; done
  done
  echo "-A POSTROUTING -o $access -j MASQUERADE"
  if [ -n "$old_vip" ]; then
    echo "-I PREROUTING -d $subnet.2 -j DNAT --to-destination $old_vip"
    echo "-A POSTROUTING -m conntrack --ctorigdst $subnet.2 -j MASQUERADE"
  fi
  echo COMMIT
}

if keep_addresses_through_a_boot && ! interface_with "${addresses[0]}" > /dev/null; then
  # This clone has booted from its disks. It is too early for D-Bus, which `networkctl reload` needs.
  systemctl --no-block restart systemd-networkd
fi

gateways=("${old_gateways[@]}")
if [ -e $state.gateways ]; then mapfile -t gateways < $state.gateways; else forget_old_gateways; fi
await_lease
subnet=${lease%.*}
if [ "${gateways[-1]}" = "$subnet.1" ]; then exit; fi

if command -v iptables-restore > /dev/null; then
  translations | iptables-restore --wait --noflush
elif [ -S /run/dbus/system_bus_socket ]; then
  resolvectl dns "$(interface_with "${addresses[0]}")" '' || true
fi
# Every control plane answers for the clone's VIP, and passes its packets on to the holder of the old one.
if [ -n "$old_vip" ]; then ip address replace "$subnet.2/32" dev lo scope host; fi
printf '%s\n' "${gateways[@]}" "$subnet.1" > $state.gateways
