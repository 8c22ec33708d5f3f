#!/bin/sh
# Runs at every boot: formats the disk $1 only if it is blank, and mounts it on $2.
set -eu
udevadm settle --exit-if-exists="$1"
status=0
blkid --probe "$1" > /dev/null || status=$?
if [ "$status" = 2 ]; then mkfs.ext4 -q "$1"; fi
mkdir -p "$2"
mountpoint -q "$2" || mount "$1" "$2"
# The disk may have grown. Another file system is the user's to resize.
resize2fs "$1" > /dev/null 2>&1 || true
