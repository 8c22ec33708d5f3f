# shellcheck shell=bash
# Has a running node take new disks and interfaces, and disks that have grown. k8slab adds a call for each.
set -euo pipefail

put() { printf %s "$2" > "$1"; } # PATH CONTENT

interface() { # ADDRESS ARGUMENT_OF_ADD_INTERFACE...
  add_interface "${@:2}"
  until [[ $(ip -4 -brief address) = *" $1/"* ]]; do sleep 0.2; done
}

await_disk() { # PATH BYTES
  until [ "$(blockdev --getsize64 "$1" 2> /dev/null)" = "$2" ]; do sleep 0.2; done
}

grow_root() {
  local partition kind status=0
  read -r partition kind < <(findmnt --noheadings --nofsroot --output SOURCE,FSTYPE /)
  # 1 means that the partition fills the disk already.
  [ "$partition" = /dev/vda ] || growpart /dev/vda "${partition#/dev/vda}" || status=$?
  [ $status -le 1 ]
  case $kind in
    xfs) xfs_growfs / ;;
    btrfs) btrfs filesystem resize max / ;;
    *) resize2fs "$partition" ;;
  esac
}
