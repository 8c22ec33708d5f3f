#!/bin/sh
# copy pack PATH | copy unpack PATH NAME: the two ends of `k8slab cp`, each of which may run on a node.
set -eu
if [ "$1" = pack ]; then
  [ -e "$2" ] || { echo "there is no $2" >&2 && exit 1; }
  # A link that is named stands for what it leads to.
  real=$(realpath -- "$2")
  exec tar -C "$(dirname -- "$real")" -c -- "$(basename -- "$real")"
fi

case $2 in /*) destination=$2 ;; *) destination=./$2 ;; esac
# Unpacked aside, so that an archive from a node decides no path here, and one that is cut short changes nothing. On the
# destination's own file system, a file then needs no second copy. Each program costs an emulated node 50 ms.
nearest=$destination
until [ -d "$nearest/" ]; do nearest=${nearest%/*}; done
scratch=$(mktemp -d "$nearest/.k8slab-XXXXXX")
trap 'rm -rf "$scratch" 2> /dev/null || { chmod -R u+w "$scratch" && rm -rf "$scratch"; }' EXIT
trap 'exit 1' HUP INT TERM
tar -C "$scratch" -x --no-same-owner --no-same-permissions
for source in "$scratch"/* "$scratch"/.[!.]* "$scratch"/..?*; do
  if [ -e "$source" ]; then break; fi
done
if [ ! -e "$source" ] || [ -L "$source" ]; then echo "nothing arrived" >&2 && exit 1; fi
[ -d "${destination%/*}/" ] || mkdir -p "${destination%/*}"
if [ -d "$destination" ]; then destination=$destination/$3; fi
if [ -d "$source" ]; then
  cp -RT -P --remove-destination --preserve=mode,timestamps "$source" "$destination"
else
  mv -fT "$source" "$destination"
fi
