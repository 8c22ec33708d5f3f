#!/bin/sh
# copy pack PATH | copy unpack PATH NAME: the two ends of `k8slab cp`, each of which may run on a node.
set -eu
if [ "$1" = pack ]; then
  [ -e "$2" ] || { echo "there is no $2" >&2 && exit 1; }
  # A link that is named stands for what it leads to.
  real=$(realpath -- "$2")
  exec tar -C "$(dirname -- "$real")" -c -- "$(basename -- "$real")"
fi

# Unpacked aside, so that an archive from a node decides no path here, and one that is cut short changes nothing.
scratch=$(mktemp -d -p /var/tmp)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$scratch/packed" "$scratch/named"
tar -C "$scratch/packed" -x --no-same-owner --no-same-permissions
source=$scratch/named/${3:-contents}
find "$scratch/packed" -mindepth 1 -maxdepth 1 -exec mv -T {} "$source" ';' -quit
[ -n "$3" ] || source=$source/.
case $2 in */) mkdir -p -- "$2" ;; *) mkdir -p -- "$(dirname -- "$2")" ;; esac
cp -R -P --remove-destination --preserve=mode,timestamps -- "$source" "$2"
