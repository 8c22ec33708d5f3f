#!/bin/bash
# install-payload ISO PART...: installs parts of a payload, in order: runtime, cni, images, or a program by its name.
set -euo pipefail

# Early in a boot, systemd-tmpfiles may still empty /tmp.
payload=$(mktemp -d -p /run)
mount -t iso9660 -o ro "$1" "$payload"
trap 'umount "$payload"; rmdir "$payload"' EXIT
shift

for part; do
  case $part in
    runtime) install -D -t /usr/local/bin "$payload"/runtime/* ;;
    cni) install -D -t /opt/cni/bin "$payload"/cni/* ;;
    images)
      until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
      archives=("$payload"/images/all/*)
      if [ -e /etc/k8slab/init.yaml ]; then archives+=("$payload"/images/control-plane/*); fi
      # Without --local, containerd 2 sends the archive through its transfer service, which is slower.
      printf '%s\n' "${archives[@]}" | xargs -n 1 -P "$(nproc)" ctr --namespace k8s.io images import --local
      ;;
    *) install "$payload/bin/$part" /usr/local/bin/ ;;
  esac
done
