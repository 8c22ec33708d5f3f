#!/bin/bash
# upgrade-node kubeadm ARGUMENT... | kubelet: the two halves of an upgrade, from the payload that k8slab has sent.
set -euo pipefail
payload=/var/lib/k8slab/upgrade.iso
log=/var/log/k8slab-kubeadm.log
exec 9> /var/lib/k8slab/lock
flock 9

if [ "$1" = kubeadm ]; then
  /usr/local/lib/k8slab/install-payload $payload kubeadm images
  if [ -d /etc/k8slab/patches ]; then set -- "$@" --patches /etc/k8slab/patches; fi
  /usr/local/lib/k8slab/patiently "$@" > $log 2>&1 || { cat $log && exit 1; }
else
  /usr/local/lib/k8slab/install-payload $payload kubelet kubectl
  systemctl restart kubelet
  rm $payload
fi
