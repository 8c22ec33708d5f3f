#!/bin/bash
# prepare-node KUBE_PROXY_IMAGE: installs what kubeadm needs, once. cloud-init and k8slab both call it.
set -euo pipefail
mkdir -p /var/lib/k8slab
exec 9> /var/lib/k8slab/lock
flock 9
[ ! -e /var/lib/k8slab/prepared ] || exit 0

# Debian's cloud images have no iptables and no way to install it offline; kube-proxy's image has one.
borrow_iptables() {
  local image=/var/lib/k8slab/kube-proxy root=/usr/local/lib/k8slab/iptables name
  mkdir -p "$image" "$root"
  ctr --namespace k8s.io images mount "$1" "$image"
  tar -C "$image" --exclude=kube-proxy -c . | tar -C "$root" -x
  ctr --namespace k8s.io images unmount --rm "$image"
  for name in {iptables,ip6tables}{,-save,-restore}; do
    printf '#!/bin/sh\nexec /usr/sbin/chroot %s /usr/sbin/xtables-nft-multi %s "$@"\n' "$root" "$name" |
      install /dev/stdin "/usr/local/sbin/$name"
  done
}

xargs modprobe --all < /etc/modules-load.d/k8slab.conf
sysctl --quiet --load /etc/sysctl.d/90-k8slab.conf
/usr/local/lib/k8slab/install-payload /dev/disk/by-id/virtio-payload runtime cni kubeadm kubelet kubectl images
[ -x /usr/sbin/iptables ] || borrow_iptables "$1"
systemctl --no-reload enable kubelet
sync
touch /var/lib/k8slab/prepared
