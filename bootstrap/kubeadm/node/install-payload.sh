#!/bin/bash
# install-payload ISO PART...: installs parts of a payload, in order: runtime, cni, images, iptables, or a program by its name.
set -euo pipefail

# Early in a boot, systemd-tmpfiles may still empty /tmp, and SELinux may allow no mount in /run.
mkdir -p /media
payload=$(mktemp -d -p /media)
mount -t iso9660 -o ro "$1" "$payload"
trap 'umount "$payload"; rmdir "$payload"' EXIT
shift

# Many cloud images have no iptables and no way to install it offline; kube-proxy's image has one.
borrow_iptables() {
  local root=/usr/local/lib/k8slab/iptables manifest layer name
  member() { tar -xOf "$payload/images/all/kube-proxy.tar" "$1"; }
  digests() { grep -oE 'sha256:[0-9a-f]+' | tr : /; }
  mkdir -p "$root"
  manifest=$(member index.json | digests)
  for layer in $(member "blobs/$manifest" | sed 's/.*"layers"//' | digests); do
    member "blobs/$layer" | tar -C "$root" --exclude=kube-proxy --ignore-zeros -x
  done
  for name in {iptables,ip6tables}{,-save,-restore}; do
    printf '#!/bin/sh\nexec %s %s /usr/sbin/xtables-nft-multi %s "$@"\n' "$(command -v chroot)" "$root" "$name" |
      install /dev/stdin "/usr/local/sbin/$name"
  done
}

for part; do
  case $part in
    runtime) install -D -t /usr/local/bin "$payload"/runtime/* ;;
    cni) install -D -t /opt/cni/bin "$payload"/cni/* ;;
    iptables) [ -x /usr/sbin/iptables ] || borrow_iptables ;;
    images)
      archives=("$payload"/images/all/*)
      if [ -e /etc/k8slab/init.yaml ]; then archives+=("$payload"/images/control-plane/*); fi
      # shellcheck disable=SC2016 # for the inner shell
      printf '%s\n' "${archives[@]}" |
        xargs -n 1 -P "$(nproc)" bash -ec 'source /usr/local/lib/k8slab/runtime; import_archive "$0"'
      ;;
    *) install "$payload/bin/$part" /usr/local/bin/ ;;
  esac
done
