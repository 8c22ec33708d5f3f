#!/bin/bash
# Takes the seed and the payload out of the node's sight until its next boot, so that an operator that scans for disks
# does not meet them. It runs before the kubelet, by when both have been read.
for disk in /sys/block/vd*; do
  read -r serial < "$disk/serial"
  [[ $serial = seed || $serial = payload ]] && cd -P "$disk/device" && echo "${PWD##*/}" > driver/unbind
done
exit 0
