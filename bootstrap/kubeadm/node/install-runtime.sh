#!/bin/bash
# install-runtime KUBE_PROXY_IMAGE COMMAND...: installs the whole payload. COMMAND starts containerd.
set -euo pipefail
install_payload=(/usr/local/lib/k8slab/install-payload /dev/disk/by-id/virtio-payload)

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

"${install_payload[@]}" runtime
systemctl --quiet --no-reload enable containerd kubelet
"${@:2}"
"${install_payload[@]}" cni kubeadm kubelet kubectl images
[ -x /usr/sbin/iptables ] || borrow_iptables "$1"
sync
# In containerd's own folder, so that a disk mounted over the images hides this too.
touch /var/lib/containerd/k8slab-installed
