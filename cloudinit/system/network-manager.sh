# shellcheck shell=bash disable=SC2154
if [ -x /usr/bin/nmcli ] && [ ! -x /usr/sbin/netplan ]; then
  # It may not run yet.
  await_profile() { # INTERFACE; sets `profile`
    for _ in {1..300}; do
      profile=$(nmcli --escape no --get-values GENERAL.CONNECTION device show "$1" 2> /dev/null) && [ -n "$profile" ] && return
      sleep 0.5
    done
    echo "NetworkManager has not taken $1" && return 1
  }

  change_profile() { # INTERFACE SETTING VALUE...
    await_profile "$1"
    nmcli connection modify id "$profile" "${@:2}"
    # It drops the routes that it did not make, such as those to other nodes' pods.
    local routes
    routes=$(ip -4 route show dev "$1" | sed -n "/^default/d; / via /s/.*/route replace & dev $1/p")
    nmcli device reapply "$1" > /dev/null 2>&1 || nmcli connection up id "$profile" > /dev/null
    echo "$routes" | ip -force -batch - || true
  }

  # Only netplan is told by cloud-init's `dhcp4-overrides` and `ignore-carrier`.
  beside_the_first=(ipv4.never-default yes ipv4.ignore-auto-dns yes)

  demote_interfaces() { # MAC...
    local mac file
    nmcli general reload conf
    for mac; do
      file=$(grep -lxF "$mac" /sys/class/net/*/address) && file=${file%/*}
      change_profile "${file##*/}" "${beside_the_first[@]}"
    done
  }

  settle_network() {
    local settings=/etc/NetworkManager/conf.d/90-k8slab.conf
    [ ! -e $settings ] || return 0
    printf '[device-k8slab-access]\nmatch-device=mac:%s\nmanaged=0\n[main]\nignore-carrier=*\nno-auto-default=*\n' "$1" > $settings
    { declare -f && declare -p beside_the_first && echo "demote_interfaces ${*:2}"; } > /run/k8slab-network
    # On some systems, NetworkManager starts only after this stage of cloud-init.
    systemd-run --quiet --no-block --property={Type=oneshot,After=NetworkManager.service,Before=cloud-config.service} \
      /bin/bash /run/k8slab-network
  }

  add_interface() {
    local settings=(ethernet.mac-address "$3" ethernet.mtu "$4" "${beside_the_first[@]}")
    if [ -n "$5" ]; then settings+=(ipv4.method manual ipv4.addresses "$5"); fi
    if [ -n "$6" ]; then settings+=(ipv6.method manual ipv6.addresses "$6"); fi
    nmcli connection show id "k8slab-$1" > /dev/null 2>&1 ||
      nmcli connection add type ethernet con-name "k8slab-$1" ifname '*' "${settings[@]}"
  }

  keep_address() {
    local settings=(ipv4.method manual ipv4.addresses "${addresses[$1]}")
    if [ "$1" = 0 ]; then settings+=(ipv4.gateway "${old_gateways[0]}" ipv4.dns "${old_gateways[0]}"); fi
    change_profile "$2" "${settings[@]}"
  }

  use_name_server() { change_profile "$2" ipv4.dns "$1"; }
fi
