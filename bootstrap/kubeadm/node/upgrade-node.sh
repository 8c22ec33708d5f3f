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
  # kubeadm asks the API once, for ten seconds, and a control plane that was just upgraded may be slower than that.
  for attempts_left in 4 3 2 1 0; do
    if "$@" > $log 2>&1; then break; fi
    if [ $attempts_left = 0 ] || ! tail -n 4 $log | grep -qE 'deadline exceeded|Client.Timeout|connection refused'; then
      cat $log && exit 1
    fi
    sleep 15
  done
else
  /usr/local/lib/k8slab/install-payload $payload kubelet kubectl
  systemctl restart kubelet
  rm $payload
fi
