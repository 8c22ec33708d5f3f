#!/bin/bash
# first-boot [arm]: runs the seed's script `first-boot`, if it has one. Wherever this stops short, cloud-init does it all.
# The machine that bakes the image arms it, for one boot.
set -euo pipefail
baked_size=/var/lib/k8slab/baked-size
read -r size < /sys/block/vda/size

if [ "${1:-}" = arm ]; then
  # The script knows only netplan, and labels no files.
  [ -x /usr/sbin/netplan ] && [ ! -e /sys/fs/selinux/enforce ] || exit 0
  mkdir -p ${baked_size%/*}
  echo "$size" > $baked_size
  # The link leads nowhere, unless the script has run in this boot.
  ln -s /run/k8slab-first-boot /etc/cloud/cloud-init.disabled
  exec systemctl --quiet --no-reload enable k8slab-first-boot
fi

read -r expected < $baked_size
rm $baked_size
# cloud-init grows the file system.
[ "$size" = "$expected" ] || exit 0
for disk in /sys/block/vd*; do
  [ "$(< "$disk/serial")" = seed ] || continue
  mkdir /run/k8slab-seed
  mount -t iso9660 -o ro "/dev/${disk##*/}" /run/k8slab-seed
  trap 'umount /run/k8slab-seed' EXIT
  if [ -e /run/k8slab-seed/first-boot ]; then bash /run/k8slab-seed/first-boot; fi
done
