#!/bin/bash
# What cloud-init would make of k8slab's own cloud-config. The calls that follow are this node's.
set -euo pipefail

put() { # PATH CONTENT
  printf %s "$2" > "$1"
}

set_hostname() { # NAME FQDN
  put /proc/sys/kernel/hostname "$1"
  echo "$1" > /etc/hostname
  printf '127.0.1.1\t%s %s\n' "$2" "$1" >> /etc/hosts
}

add_user() { # NAME AUTHORIZED_KEYS
  local home=/home/$1
  useradd --create-home --no-user-group --shell /bin/bash "$1"
  mkdir -m 700 "$home/.ssh"
  put "$home/.ssh/authorized_keys" "$2"
  chown -R "$1:" "$home/.ssh"
  echo "$1 ALL=(ALL) NOPASSWD:ALL" > /etc/sudoers.d/90-cloud-init-users
  chmod 440 /etc/sudoers.d/90-cloud-init-users
}

hand_over() { # INSTANCE_ID COMMANDS
  local instance=/var/lib/cloud/instances/$1
  # The command `netplan` is far slower than its generator, but only it is in the same place in every release.
  /usr/libexec/netplan/generate || true
  [ -e /run/systemd/network/10-netplan-net0.network ] || netplan generate
  systemctl --no-block start systemd-networkd
  # cloud-init runs from the next boot on, and must not undo what has been changed by then.
  mkdir -p /var/lib/cloud/data "$instance/sem"
  sync
  echo "$1" > /var/lib/cloud/data/instance-id
  : > "$instance/sem/config_write_files"
  : > "$instance/sem/config_write_files_deferred"
  # This keeps cloud-init out of the present boot. await-cloud-init runs it.
  put /run/k8slab-first-boot "$2"
}
