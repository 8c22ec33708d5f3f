# shellcheck shell=bash disable=SC2154 # the clone's variables are those of clone-network
# What k8slab asks of whatever manages a node's network. The file of the manager that the image has overrides these.

# At each boot. The arguments are the MACs of the interface that only a clone has, and of all but the node's first.
settle_network() { :; }

add_interface() { # LABEL NETWORK_CONFIG MAC MTU FIXED_ADDRESS FIXED_IPV6_ADDRESS; the last two may be empty
  echo "this image has neither netplan nor NetworkManager, so it cannot take a new interface" && return 1
}

# In a clone, which has no DHCP.
keep_address() { # INDEX INTERFACE
  ip link set "$2" up
  ip address replace "${addresses[$1]}" dev "$2"
  if [ "$1" = 0 ]; then ip route replace default via "${old_gateways[0]}" dev "$2"; fi
}
apply_kept_addresses() { :; }

use_name_server() { echo "nameserver $1" > /etc/resolv.conf; } # ADDRESS FIRST_INTERFACE
