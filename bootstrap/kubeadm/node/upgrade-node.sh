#!/bin/bash
# upgrade-node kubeadm ARGUMENT... | kubelet: the two halves of an upgrade, from the payload that k8slab has sent.
set -euo pipefail
payload=/var/lib/k8slab/upgrade.iso
exec 9> /var/lib/k8slab/lock
flock 9

if [ "$1" = kubeadm ]; then
  /usr/local/lib/k8slab/install-payload $payload kubeadm images
  "$@" > /var/log/k8slab-kubeadm.log 2>&1 || { cat /var/log/k8slab-kubeadm.log && exit 1; }
else
  /usr/local/lib/k8slab/install-payload $payload kubelet kubectl
  systemctl restart kubelet
  rm $payload
fi
