# shellcheck shell=bash disable=SC2154
if [ -x /usr/sbin/netplan ]; then
  add_interface() {
    if [ ! -e "/run/systemd/network/10-netplan-$1.network" ]; then
      (umask 077 && printf %s "$2" > "/etc/netplan/60-k8slab-$1.yaml")
      netplan generate
    fi
    networkctl reload
  }

  # A running node keeps what it has leased. This is for the next start of networkd.
  keep_address() {
    local folder=/run/systemd/network/10-netplan-net$1.network.d
    mkdir -p "$folder"
    {
      printf '[Network]\nDHCP=no\nAddress=%s\n' "${addresses[$1]}"
      if [ "$1" = 0 ]; then printf 'Gateway=%s\nDNS=%s\n' "${old_gateways[0]}" "${old_gateways[0]}"; fi
      printf '[Neighbor]\nAddress=%s\nLinkLayerAddress=%s\n' "${old_gateways[$1]}" "$nobody"
    } > "$folder/k8slab-clone.conf"
  }

  # After a boot, networkd may have begun without the addresses. It is too early for `networkctl`, which needs D-Bus.
  apply_kept_addresses() {
    [[ $(< /proc/net/fib_trie) == *" ${addresses[0]%/*}"$'\n'* ]] || systemctl --no-block try-restart systemd-networkd
  }

  use_name_server() {
    printf '[Network]\nDNS=\n[DHCPv4]\nUseDNS=no\n' > /run/systemd/network/10-netplan-net0.network.d/k8slab-dns.conf
    mkdir -p /run/systemd/resolved.conf.d
    printf '[Resolve]\nDNS=%s\n' "$1" > /run/systemd/resolved.conf.d/k8slab-clone.conf
    systemctl --no-block try-restart systemd-networkd systemd-resolved
  }
fi
