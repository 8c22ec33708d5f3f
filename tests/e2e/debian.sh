# shellcheck shell=bash
# Debian's packages, made into the root file systems of the mirror and the box.

# Makes FOLDER with mmdebstrap, unless it is there with the same packages.
bootstrap() { # FOLDER SUITE VARIANT PACKAGE...
  local folder=$1 suite=$2 variant=$3 IFS=,
  shift 3
  [ "$(cat "$folder.packages" 2> /dev/null)" = "$suite $*" ] && return
  rm -rf "$folder" "$folder.packages"
  # testing's index expires within a week, sooner than many mirrors renew it. Its signature is still checked.
  local options=()
  if [ "$suite" = testing ]; then options=(--aptopt='Acquire::Check-Valid-Until "false"'); fi
  mmdebstrap --quiet "${options[@]}" --variant="$variant" --include="$*" "$suite" "$folder"
  echo "$suite $*" > "$folder.packages"
}

debian_root() { bootstrap "$1" trixie apt "${@:2}"; } # FOLDER PACKAGE...

# The tiny initramfs saves a minute of emulated udev. Prints the kernel's release.
make_initramfs() { # ROOT
  local kernel
  kernel=$(basename "$1"/lib/modules/*)
  chroot "$1" mktirfs -o "/boot/initrd.img-$kernel" -m no -M no --include-modules=virtio_pci,virtio_blk,ext4 "$kernel" >&2
  echo "$kernel"
}
