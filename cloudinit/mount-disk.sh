#!/bin/sh
# mount-disk DISK FILE_SYSTEM [FOLDER]: runs at every boot, and formats the disk only if it is blank.
set -eu
udevadm settle --exit-if-exists="$1"
status=0
blkid --probe "$1" > /dev/null || status=$?
if [ "$status" = 2 ]; then
  command -v "mkfs.$2" > /dev/null || { echo "this image has no mkfs.$2; choose another filesystem" >&2 && exit 1; }
  "mkfs.$2" -q "$1"
fi
[ -n "$3" ] || exit 0
mkdir -p "$3"
mountpoint -q "$3" || mount "$1" "$3"
# The disk may have grown. A file system that the user has put there is the user's to resize.
case $2 in
  xfs) xfs_growfs "$3" ;;
  btrfs) btrfs filesystem resize max "$3" ;;
  *) resize2fs "$1" ;;
esac > /dev/null 2>&1 || true
