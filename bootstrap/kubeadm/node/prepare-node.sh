#!/bin/bash
# prepare-node KUBE_PROXY_IMAGE [COMMAND...]: makes the node ready for kubeadm, once. cloud-init and k8slab both call it.
set -euo pipefail
mkdir -p /var/lib/k8slab
exec 9> /var/lib/k8slab/lock
flock 9
[ ! -e /var/lib/k8slab/prepared ] || exit 0

xargs modprobe --all < /etc/modules-load.d/k8slab.conf
sysctl --quiet --load /etc/sysctl.d/90-k8slab.conf
[ -e /var/lib/containerd/k8slab-installed ] || /usr/local/lib/k8slab/install-runtime "$1" systemctl start containerd
"${@:2}"
systemctl --quiet start containerd
touch /var/lib/k8slab/prepared
