#!/bin/bash
# clone-network [ADDRESS]: fits a clone's node to its surroundings, and notes the address for its next boot. Its old
# networks have no gateway and no DHCP now, and the access interface leads to the hypervisor.
set -euo pipefail
declare access_mac old_vip
declare -a macs old_gateways
# shellcheck source=/dev/null
source /usr/local/lib/k8slab/network
# shellcheck source=/dev/null
source /etc/k8slab/clone.env
noted=/etc/k8slab/clone-address
gateways_so_far=/run/k8slab-gateways
# While the original runs, the hypervisor would answer for an old gateway on any bridge, and reply to the original.
nobody=02:00:00:00:00:00

# udev notes an interface before it renames it.
has_final_name() { # FOLDER_IN_SYS
  local noted
  noted=$(cat "/run/udev/data/n$(< "$1/ifindex")") && [[ $noted != *ID_RENAMING=* ]] && [ -e "$1" ]
} 2> /dev/null

await_interface() { # MAC; sets `interface`
  local file mac
  for _ in {1..1200}; do
    for file in /sys/class/net/e*/address; do
      if ! read -r mac 2> /dev/null < "$file" || [ "$mac" != "$1" ]; then continue; fi
      interface=${file%/*} && interface=${interface##*/}
      if [ "$1" = "$access_mac" ] || has_final_name "${file%/*}"; then return; fi
    done
    sleep 0.1
  done
  echo "no interface has the MAC $1" && return 1
}

cut_loose() {
  local index tc_commands=()
  for index in "${!macs[@]}"; do
    await_interface "${macs[index]}"
    keep_address "$index" "$interface"
    ip_commands+=("neighbour replace ${old_gateways[index]} lladdr $nobody nud permanent dev $interface")
    # With br_netfilter, the hypervisor would masquerade these packets as the original's. It leaves tagged frames
    # alone, and to the other nodes the tag 0 is none.
    tc_commands+=("qdisc replace dev $interface clsact"
      "filter add dev $interface egress pref 49000 matchall action vlan push id 0")
    # QEMU drops tagged frames otherwise, and forgets a list of wanted tags at each restore.
    ip_commands+=("link set $interface promisc on")
  done
  printf '%s\n' "${tc_commands[@]}" | tc -batch - ||
    echo "it cannot tag its frames, so with br_netfilter on the hypervisor it may not reach the pods of other nodes"
  apply_kept_addresses
}

translations() {
  local old chain
  echo '*nat'
  for old in "${gateways[@]}"; do
    for chain in PREROUTING OUTPUT; do echo "-I $chain -d $old -j DNAT --to-destination $gateway"; done
  done
  echo "-A POSTROUTING -o $interface -j MASQUERADE"
  if [ -n "$old_vip" ]; then
    echo "-I PREROUTING -d $vip -j DNAT --to-destination $old_vip"
    echo "-A POSTROUTING -m conntrack --ctorigdst $vip -j MASQUERADE"
  fi
  echo COMMIT
}

if [ $# = 1 ]; then echo "$1" > $noted && sync $noted; fi
read -r address < $noted
gateway=${address%.*}.1 vip=${address%.*}.2

ip_commands=()
# Pods remember the name server of each clone that this one descends from.
gateways=("${old_gateways[@]}")
if [ -e $gateways_so_far ]; then mapfile -t gateways < $gateways_so_far; else cut_loose; fi

await_interface "$access_mac"
ip_commands+=("address flush dev $interface" "address add $address/24 dev $interface" "link set $interface up")
# Two halves overrule the default route, by which Flannel and kube-vip still find the node's own interface.
for half in 0.0.0.0/1 128.0.0.0/1; do ip_commands+=("route replace $half via $gateway"); done
# Every control plane answers for the clone's VIP, and passes its packets on to the holder of the old one.
if [ -n "$old_vip" ]; then ip_commands+=("address add $vip/32 dev $interface"); fi
printf '%s\n' "${ip_commands[@]}" | ip -4 -batch -

if command -v iptables-restore > /dev/null; then
  translations | iptables-restore --wait --noflush
else
  # A machine without iptables needs only a name server that answers.
  await_interface "${macs[0]}"
  use_name_server "$gateway" "$interface"
fi
printf '%s\n' "${gateways[@]}" "$gateway" > $gateways_so_far
